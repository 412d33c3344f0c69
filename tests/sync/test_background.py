from gitmem.sync import background, status


def test_a_sync_that_is_put_off_says_when_to_try_again(world):
    store = world.machine().store
    status.states(store, store.personal).update(tried=0)

    assert background.tick(store) is None
    assert 0 <= background.tick(store) <= 5
