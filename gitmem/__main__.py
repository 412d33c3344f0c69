from gitmem.entry import main

main()
