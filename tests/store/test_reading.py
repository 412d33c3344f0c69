from gitmem.store import listing
from tests.kit import ANTHROPIC_KEY


def test_going_through_the_files_opens_no_index_and_names_what_it_leaves_out(gitmem, store):
    store.personal.git.head()
    gitmem.write("payroll/fact/b.md", "---\ntags: pay\n---\nSecond")
    gitmem.write("payroll/fact/a.md", "First")
    leak = gitmem.write("payroll/fact/c.md", ANTHROPIC_KEY)
    left_out = []
    assert [memory.content for memory in listing.files(store, left_out.append)] == ["First", "Second"]
    assert [problem.path for problem in left_out] == [leak]
    assert [memory.id for memory in listing.files(store, left_out.append, tags=["Pay"])] == ["b"]
    assert not list(listing.files(store, left_out.append, repo="acme/shop"))
    assert not store.runtime.open_folders()


def test_a_secret_typed_in_since_a_file_was_indexed_is_still_found(store):
    memory = store.remember("The key is in the vault")
    [card] = store.cards()
    assert store.load(card) == memory
    memory.path.write_text(f"The key is {ANTHROPIC_KEY}")
    assert store.load(card) is None


def test_another_caller_shares_a_look_only_while_it_lasts(gitmem, store):
    store.remember("First")
    with store.one_look():
        assert len(store.cards()) == 1
        gitmem.write("acme--shop/fact/second.md", "Second")
        other = store.acting(session="s")
        assert len(other.cards()) == 1
    assert len(other.cards()) == 2


def test_a_store_may_be_closed_twice(gitmem):
    with gitmem.open() as store:
        store.remember("Prices are kept in cents")
        store.close()
    assert gitmem.found("prices") == ["Prices are kept in cents"]
