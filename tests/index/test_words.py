import pytest
from hypothesis import given
from hypothesis import strategies as st

from remefs.notes.terms import terms
from tests.search.asking import ask, found, serving

PAIRS = [
    ("She was running late.", "runs"),
    ("We bought lamps.", "buy"),
    ("Crème brûlée", "CREME brulee"),
    ("Zurich", "Zürich"),
    ("Die Straße", "strasse"),
    ("ＦＵＬＬＷＩＤＴＨ", "fullwidth"),
    ("ｶﾀｶﾅ", "カタカナ"),
    ("周五部署新的网关", "部署"),
    ("明天检查数据库备份", "备份"),
    ("来週東京で会議があります", "会議"),
    ("금요일에 서버를 배포합니다", "배포"),
    ("使用Redis缓存", "redis"),
    ("พรุ่งนี้ประชุมทีม", "ประชุม"),
    ("Written in C++.", "c++"),
    ("Written in C#.", "C#"),
    ("Shipped v2.1.", "v2.1"),
    ("Shipped v3.4", "3.4"),
    ("Call snake_case here", "snake_case"),
    ("Set max_retry_count", "retry"),
    ("Refund ORD-8231.", "ORD-8231"),
    ("Refund #55012,", "55012"),
    ("Invoice INV77001", "77001"),
    ("Paid 12,500", "12500"),
    ("Send an e-mail", "email"),
    ("Priya’s desk", "priya"),
    ("Build \x1b[1;31mfailed\x1b[0m", "failed"),
]
NAMED = {
    "filename": ("sub/my-filename.md", ""),
    "heron": ("t.md", "---\ntitle: Heron\n---\ntext"),
    "ibis": ("a.md", "---\naliases: [Stork, Ibis]\n---\ntext"),
    "plover": ("d.md", "---\ndescription: About plovers\n---\n"),
    "waders": ("g.md", "---\ntags: [birds/waders]\n---\ntext"),
    "curlew": ("h.md", "# Curlew\n\n## Sub\ntext"),
    "dunlin": ("p.txt", "dunlin"),
    "avocet": ("session/s.jsonl", '{"a": 1}\n{"content": "\\u0061vocet", "created_at": "2024-03-10T09:00:00"}\n'),
}
OTHERS = {"other.md": "Plan C has v2.2, v1.2, ORD-8232, a snake, a case, 部门 and 署名."}
UNKEPT = dict.fromkeys(["mem_session/a.md", "metadata/a.md", ".git/a.md", "a.md.tmp.1", ".a.md.swp", "a.md~"], "walrus")


@pytest.fixture(scope="module", params=["sealed", "fresh"])
def service(request, tmp_path_factory):
    notes = {f"n{n}.md": text for n, (text, _) in enumerate(PAIRS)} | dict(NAMED.values()) | OTHERS | UNKEPT
    with serving(tmp_path_factory.mktemp("words"), notes, sealed=request.param == "sealed") as service:
        yield service


@pytest.mark.parametrize(("text", "question"), PAIRS)
def test_a_word_is_found_however_it_is_inflected_or_typed(service, text, question):
    assert [hit.text for hit in ask(service, question, "k=1").hits] == [text]


@pytest.mark.parametrize("word", NAMED)
def test_a_note_is_found_by_its_name_header_headings_or_records(service, word):
    assert found(service, word) == [NAMED[word][0]]


def test_a_record_is_a_hit_on_its_own_line_and_day(service):
    [hit] = ask(service, "avocet", "since=2024-03-10/until=2024-03-10").hits
    assert (hit.start_line, hit.end_line, str(hit.day), hit.text) == (2, 2, "2024-03-10", "avocet")


def test_scratch_state_and_temporary_files_are_not_searched(service):
    assert ask(service, "walrus").markdown() == "Nothing found.\n"


@given(st.text("aZé9.,:;?!+#'-\x1b[m", min_size=1, max_size=8) | st.sampled_from(["Went,", "2nd.", "007!", "A" * 70]))
def test_a_word_has_the_same_terms_whether_or_not_it_takes_the_short_way(word):
    assert terms(word) == terms(f"({word})")


@given(st.lists(st.sampled_from(["running", "bought", "inv", "e", "mail", "12", "2024", "x" * 70]), min_size=2))
def test_a_hyphenated_name_has_the_same_terms_in_any_letter_case(parts):
    assert terms("-".join(parts)) == terms("-".join(parts).upper())
