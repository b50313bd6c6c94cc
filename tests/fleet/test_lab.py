import pytest

from ripelight.errors import InputError
from ripelight.store import lab, lots
from ripelight.store.database import reading
from ripelight.store.records import ScanRecord
from ripelight_tools.readers import databases
from tests.support.records import NOON, SETUP, fill, fruit, open_store
from tests.support.records import reading as made_reading

REFUSED = made_reading(None, status="refused", code="saturated")


@pytest.fixture
def data(tmp_path):
    with open_store(tmp_path / "data") as store:
        store.submit(lambda db: lots.start(db, "North", NOON))
        for name in ("1", "A2", "", "same", "same"):
            store.add(fruit(name=name))
        store.add(fruit(name="retaken", readings=[REFUSED], scans=[ScanRecord(setup=SETUP)]))
        store.add(fruit(name="retaken"))
        store.submit(lambda db: lots.start(db, "South", NOON))
        store.add(fruit(name="1"))
    return tmp_path / "data"


def values(data):
    with reading(data) as db:
        return dict(db.execute("SELECT fruit, value FROM lab"))


@pytest.fixture
def bring(cli, data, tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "lab.csv").write_text(text)
        return cli("lab", tmp_path / "lab.csv", "--data-dir", data, *options, status=status).stderr

    return run


def test_only_names_beyond_doubt_are_joined(bring, data):
    said = bring(
        "Results of June\n\nSample,Brix\n1,9\na2,10\nf3,11\nsame,12\nretaken,13\n3,14\nF2,15\nA2,about 9\n"
    )
    assert values(data) == {2: "10", 3: "11", 7: "13"}
    for problem in ("line 4: '1' fits 2", "'same' fits 2", "called '3'", "called 'F2'", "not a number"):
        assert problem in said


def test_a_lot_settles_a_doubt_while_the_daemon_runs(bring, data):
    with open_store(data):
        bring("fruit,brix\n1,9\n", "--lot", "south")
        assert "differing" in bring("Lot,fruit,BRIX\nNorth,1,8\nNorth,A2,7\nNorth,A2,7.5\n")
        assert values(data) == {8: "9", 1: "8"}


def test_an_export_with_a_column_added_is_a_sheet(bring, data, cli):
    header, *rows = cli("export", "--data-dir", data).stdout.splitlines()
    bring("\n".join([f"{header},brix", *(f"{row},{n}" for n, row in enumerate(rows, 1))]))
    assert values(data) == {n: str(n) for n in range(1, 9)}


def test_an_export_of_spectra_with_a_column_added_is_a_sheet(bring, data, cli):
    header, first, *_ = cli("export", "--data-dir", data, "--spectra").stdout.splitlines()
    assert "Stored brix for 1 fruit" in bring(f"{header},brix\n{first},9\n")


def test_one_number_written_in_two_ways_is_no_doubt(bring, data):
    assert "200 characters" in bring(f"fruit,brix,note\nA2,10,\nA2,10.0,{'x' * 201}\n")
    assert values(data) == {2: "10"}


def test_a_fruit_whose_spectra_were_deleted_still_competes(bring, data):
    with open_store(data) as store:
        store.call(lambda db: db.execute("DELETE FROM scans WHERE fruit = 4"))
    assert "'same' fits 2" in bring("fruit,brix\nsame,9\n", status=2)


def test_a_sheet_that_joins_nothing_is_an_error(bring):
    assert "no value could be joined" in bring("fruit,brix\nnobody,9\n", status=2)


def test_typed_values(data):
    with open_store(data) as store:

        def enter(*typed):
            return store.call(lambda db: lab.values_of(db, lab.enter(db, *typed)))

        assert enter("F3", "brix", " 9,5") == {"brix": "9.5"}
        assert enter("F2", "糖度", "11.2 °Brix") == {"brix": "11.2"}  # its name is A2
        third = store.call(lambda db: lab.candidates(db, "F3")[0].fruit_id)
        with pytest.raises(InputError, match="left as it is"):
            enter("F3", "Brix", "")
        assert store.call(lambda db: (lab.withdraw(db, third, "Brix"), lab.values_of(db, third))[1]) == {}
        for typed in (("1", "brix", "9"), ("F3", "lot", "9"), ("F3", "brix", "1,250"), ("x-F3", "brix", "9")):
            with pytest.raises(InputError):
                enter(*typed)


def test_a_large_database_gives_its_analysed_and_its_newest_fruit(bring, data, monkeypatch):
    monkeypatch.setattr(databases, "MOST_UNLABELLED", 2)
    bring("fruit,brix\nA2,10\n")
    table = databases.read_database(data)
    assert table.column("name") == ["A2", "retaken", "1"]
    assert "newest 2" in table.warnings[0]


def test_emulated_fruit_alone_give_a_simulated_data_set(tmp_path):
    assert databases.read_database(fill(tmp_path, [fruit(emulated=True)])).simulated


def test_non_detects_are_stored_exported_and_correct_a_value(bring, data, cli):
    bring("fruit,mg_kg\nA2,0.52\n")
    assert "3 of the values are below" in bring('fruit,mg_kg\nA2,ND\nF3,"< 0,01"\nretaken,BLQ\n')
    assert values(data) == {2: "n.d.", 3: "<0.01", 7: "<LOQ"}
    assert ",<0.01\n" in cli("export", "--data-dir", data).stdout


def test_names_match_as_they_do_for_spectra(bring, data):
    bring("No,Sample,brix\n1,a-02,10\n2,F 003,11\n3,1.00,12\n", "--lot", "North")
    assert values(data) == {2: "10", 3: "11", 1: "12"}
    with reading(data) as db:
        assert lab.targets(db) == ["brix"]


def test_a_folder_takes_only_its_own_devices_rows(bring, data):
    sheet = "device,fruit,brix\nprobe-1,F3,9\nprobe-2,A2,10\n"
    assert "--device" in bring(sheet, status=2)
    bring(sheet, "--device", "probe-1")
    assert values(data) == {3: "9"}
