from gitmem.home import Home
from gitmem.index.location import folder_of


def with_vectors(home, name, root):
    root.mkdir(parents=True, exist_ok=True)
    (folder := folder_of(home, name, root) / "shop").mkdir()
    (folder / "model.vectors").write_text(root.name)
    return folder.parent


def test_a_home_that_is_moved_keeps_its_index(tmp_path):
    old, new = Home(tmp_path / "old"), Home(tmp_path / "new")
    name = with_vectors(old, "personal", old.path / "store").name
    old.path.rename(new.path)
    assert list(new.cache.glob("index/*")) == [folder_of(new, "personal", new.path / "store")]
    assert folder_of(new, "personal", new.path / "store").name == name


def test_a_store_that_is_moved_takes_its_vectors_and_leaves_other_stores_theirs(tmp_path):
    home = Home(tmp_path / "home")
    others = {with_vectors(home, "personal", tmp_path / "work"), with_vectors(home, "acme", home.teams / "acme")}
    with_vectors(home, "personal", tmp_path / "before")
    folder = folder_of(home, "personal", (tmp_path / "before").rename(tmp_path / "after"))
    assert set(home.cache.glob("index/*")) == {folder, *others}
    assert {path.read_text() for path in home.cache.glob("index/*/shop/*.vectors")} == {"work", "acme", "before"}
