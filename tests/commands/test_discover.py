import pandas as pd
import pytest
from support import A, B, C, numbers_of, write_lines

import discolab

MANY = [f"+4477009{i:05}" for i in range(1025)]


@pytest.fixture
def build(tmp_path):
    def database_of(users):
        return discolab.build(write_lines(tmp_path / "users.txt", users), tmp_path / "db").path

    return database_of


def test_three_entries_for_one_number_are_one_match_that_names_them_all(build, tmp_path):
    rows = ["Name,Phone", f"Home,{A}", f"Work,{A}", "Old,(202) 555-0143", f"Other,{B}", "Odd,12"]
    found = discolab.discover(write_lines(tmp_path / "c.csv", rows), build([A]), region="US")
    assert found.to_dict()["matches"] == [
        {"number": A, "names": ["Home", "Work", "Old"], "label": None}
    ]
    assert [(entry.line, entry.text) for entry in found.skipped] == [(6, "12")]


@pytest.mark.parametrize(
    ("users", "contacts"), [([B], [A, B, C]), ([], [A]), ([A], []), ([], [])], ids=str
)
def test_few_users_or_contacts_give_the_plain_intersection(build, users, contacts):
    found = discolab.discover(contacts, build(users))
    assert numbers_of(found) == [number for number in contacts if number in users]
    assert list(found.to_pandas().columns) == ["number", "names", "label"]


def test_one_contact_over_capacity_takes_a_second_batch_and_says_so(build):
    db = build(MANY[::2])
    full, over = (discolab.discover(MANY[:count], db) for count in (1024, 1025))
    assert numbers_of(over) == MANY[::2]
    online = [sum(c.bytes_sent for c in r.costs if c.phase == "online") for r in (full, over)]
    assert online[1] == 2 * online[0]
    assert [any("2 batches" in s for s in r.shortcuts) for r in (full, over)] == [False, True]


def test_a_column_is_a_list_of_contacts_and_a_whole_table_is_refused(build):
    db, table = build([A]), pd.DataFrame({"phone": [A, B]})
    assert numbers_of(discolab.discover(table["phone"], db)) == [A]
    for contacts in (table, {"Ann": A}):
        with pytest.raises(discolab.InputError, match="one column"):
            discolab.discover(contacts, db)


def test_the_headline_counts_what_was_skipped(build):
    found = discolab.discover([A, "202 555 0144"], build([A]))
    assert repr(found) == "<Discovery: Registered: 1 of 1 number. Skipped: 1 entry.>"
