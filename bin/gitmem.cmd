@rem For a wheel that was built on another system, and so brings no gitmem.exe.
@"%~dp0gitmem-py.exe" %*
