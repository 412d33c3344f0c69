import multiprocessing
import random
import shutil
import subprocess
import sys
import threading

import pytest

from gitmem.index.postings import Packing
from gitmem.search import ranking, syntax
from gitmem.search.query import Query

WORDS = "cache deploy port queue redis token schema index retry build lint proxy [[n1]] [[n2]]".split()


def answers(index, model=None):
    if model:
        assert index.embed(model, lambda: False) == 0
    queries = [Query(text, 50, strict=strict) for text in ("cache port", "redis", "dpeloy") for strict in (False, True)]
    queries += [syntax.parsed(Query(text, 50)) for text in ('"cache port"', "re* NOT lint")]
    return dict(index.cards), dict(index._versions), [ranking.search([index], query, model) for query in queries]


def catch_up(notes, index):
    """What the store's scan does."""
    files = dict.fromkeys(index.cards) | notes.on_disk()
    index.update((key, stamp, notes.load(key)) for key, stamp in files.items() if not index.has(key, stamp))
    return index


def change_something(notes, chance):
    id = f"n{chance.randrange(40)}"
    if chance.random() < 0.25:
        notes.remove(id)
    else:
        text = " ".join(chance.choices(WORDS, k=chance.choice((2, 8, 8, 700))))
        notes.write(id, text, session=chance.choice(("", "s1", "s2")), tags=chance.choice(("", "a", "b")))


@pytest.mark.parametrize("seed", range(2))
def test_any_history_gives_the_results_of_a_rebuild(notes, seed):
    chance = random.Random(seed)
    for step in range(120):
        change_something(notes, chance)
        if chance.random() < 0.3:
            notes.index.save()
        if chance.random() < 0.1:
            notes.index = catch_up(notes, notes.reopened())
        if chance.random() < 0.05:
            notes.index.warm()
        if step % 15 == 0:
            assert answers(notes.index) == answers(notes.rebuilt())


def test_vectors_too_give_the_results_of_a_rebuild(notes, model):
    chance = random.Random(7)
    for _ in range(25):
        change_something(notes, chance)
        notes.index.embed(model, lambda: False)
    notes.index.save()
    assert answers(notes.reopened(), model) == answers(notes.rebuilt(), model)


def test_a_saved_index_opens_without_reading_a_memory(rules):
    assert rules.index.unsaved == 6
    rules.index.save()
    assert rules.index.unsaved == 0
    expected = answers(rules.index)
    shutil.rmtree(rules.root / "memories")
    assert answers(rules.reopened()) == expected


def test_a_file_that_cannot_be_loaded_leaves_the_index(rules):
    rules.index.update([(key := rules.key("port"), (1,), None)])
    assert (key in rules.index.cards, rules.index.has(key, None), rules.find("staging")) == (False, True, [])


def test_whoosh_alone_opens_and_searches_it(rules):
    rules.index.save()
    script = """if True:
        import sys
        sys.modules["gitmem"] = None
        from whoosh import index, qparser
        opened = index.open_dir(sys.argv[1])
        with opened.searcher() as searcher:
            for text in ("listening", '"stored as integers"'):
                print(*[hit["key"] for hit in searcher.search(qparser.QueryParser("text", opened.schema).parse(text))])
    """
    done = subprocess.run([sys.executable, "-c", script, rules.cache], capture_output=True, text=True)
    assert done.stdout.split() == [rules.key("port"), rules.key("cents")], done.stderr


def test_segments_stay_few_and_another_process_follows_their_merging(rules):
    rules.index.save()
    other = rules.reopened()
    for number in range(20):
        rules.write(f"n{number}", "one more")
        rules.index.save()
    assert len(list(rules.cache.glob("*.seg"))) <= 5
    assert [match.card.id for match in ranking.search([other], Query("staging"), None)] == ["port"]
    assert not other.lost


def test_what_two_processes_both_index_is_saved_once(rules):
    other = catch_up(rules, rules.reopened())
    rules.index.save()
    other.save()
    assert len(list(rules.cache.glob("*.seg"))) == 1
    assert answers(other) == answers(rules.reopened()) == answers(rules.rebuilt())


def test_a_version_that_a_late_writer_deleted_is_found_once_that_writer_has_caught_up(rules):
    late = catch_up(rules, rules.reopened())
    rules.write("port", "Redis is the cache")
    for number in range(30):  # Whoosh would merge a small segment away.
        rules.write(f"n{number}", "one more")
    rules.index.save()
    late.save()
    catch_up(rules, late).save()
    assert answers(late) == answers(rules.reopened()) == answers(rules.rebuilt())


@pytest.mark.parametrize("name", ["*.toc", "*.seg"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + b"123456789"])
def test_a_damaged_index_starts_empty_and_is_written_again(rules, name, damage):
    rules.index.save()
    (path,) = rules.cache.glob(name)
    path.write_bytes(damage(path.read_bytes()))
    assert rules.reopened().cards == {}
    catch_up(rules, rules.reopened()).save()
    assert answers(rules.reopened()) == answers(rules.rebuilt())


def test_a_deleted_folder_is_written_again(rules):
    rules.index.save()
    shutil.rmtree(rules.cache)
    rules.write("new", "Redis")
    rules.index.save()
    assert len(rules.index.lost) == 6
    catch_up(rules, rules.index).save()
    assert answers(rules.reopened()) == answers(rules.index) == answers(rules.rebuilt())


def test_saves_and_searches_run_beside_updates(notes):
    done, errors = threading.Event(), []

    def repeat(work):
        try:
            while not done.wait(0.001):
                work()
        except Exception as error:
            errors.append(error)

    jobs = (notes.index.save, lambda: notes.find("cache port"))
    threads = [threading.Thread(target=repeat, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    chance = random.Random(3)
    for _ in range(150):
        change_something(notes, chance)
    done.set()
    for thread in threads:
        thread.join()
    notes.index.save()
    assert errors == []
    assert answers(notes.index) == answers(notes.reopened()) == answers(notes.rebuilt())


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_killed_while_saving_leave_a_whole_index(notes):
    chance = random.Random(5)
    for _ in range(60):
        change_something(notes, chance)
    notes.index.save()
    files = notes.on_disk()

    def keep_saving():
        index = notes.reopened()
        while True:
            index.update((key, (random.getrandbits(30),), notes.load(key)) for key in random.sample(sorted(files), 3))
            index.save()

    for _ in range(5):
        savers = [multiprocessing.get_context("fork").Process(target=keep_saving, daemon=True) for _ in range(2)]
        for saver in savers:
            saver.start()
        for saver in savers:
            saver.join(chance.uniform(0.02, 0.08))
            saver.kill()
            saver.join()
        assert [saver.exitcode for saver in savers] == [-9, -9]
        assert answers(notes.reopened())[::2] == answers(notes.rebuilt())[::2]
    notes.write("last", "What a killed writer left goes at the next save")
    notes.index.save()
    assert {path.suffix for path in notes.cache.glob("MAIN*")} == {"", ".seg"}


def test_a_version_that_is_both_saved_and_unsaved_counts_once(rules):
    rules.index.save()
    rules.index.update((key, stamp, rules.load(key)) for key, stamp in rules.on_disk().items())
    assert answers(rules.index) == answers(rules.rebuilt())


@pytest.mark.parametrize("rows", [2**16, 2**16 + 1])
def test_postings_reach_the_last_row_of_a_part_of_any_size(rows):
    packing = Packing(rows)
    assert packing.unpack([packing.pack([(0, 1), (rows - 1, 300)])]).tolist() == [(0, 1), (rows - 1, 255)]
