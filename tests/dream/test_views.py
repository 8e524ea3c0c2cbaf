from tests.dream.dreaming import capture_and_dream
from tests.support import put


def test_the_last_report_is_shown_and_the_days_topics_are_not_searched(opened, root):
    service = opened()
    put(root, f"daily/{service.dream_runner.today()}.md", "- [ ] Renew the passport at the consulate.\n")
    assert b"no dream's report" in service.tree.find("view/dream.md").read()
    assert any(path.endswith("interests.yaml") for path in capture_and_dream(service).paths)
    assert b"added 1" in service.tree.find("view/dream.md").read()
    assert {hit.path[-3:] for hit in service.search("renew the passport").hits} == {".md"}
