def test_an_edit_that_a_gate_holds_back_is_named_and_left_out(gitmem):
    gitmem.configure(hooks={"preStore": [{"command": "! grep -q Initech"}]})
    with gitmem.open() as user:
        folder = user.remember("Prices are in cents").path.parent
        (folder / "allowed.md").write_text("Deploy on Fridays\n")
        (folder / "refused.md").write_text("Initech owes us money\n")
        left_out = []

        backup = "".join(user.exports.lines(left_out.append))

        assert "cents" in backup and "Fridays" in backup and "Initech" not in backup
        assert [problem.path.name for problem in left_out] == ["refused.md"]
