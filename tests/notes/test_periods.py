from datetime import date

import pytest

from remefs.notes.periods import find_periods

WEDNESDAY = date(2024, 3, 13)
SPANS = {
    "2024-03-13": "today|this morning|tonight|今天|今晚",
    "2024-03-12": "yesterday|Last night|昨天|昨晚|我yesterday去了",
    "2024-03-11": "the day before yesterday|day before yesterday|two days ago|前天|两天前|last Monday|这周一",
    "2024-03-10": "3 days ago|a few days ago|大前天|三天前|3 天前|３天前"
    "|上周日|上星期天|March 10th|10 March|3月10号|三月十日",
    "2024-03-14": "tomorrow|明天|next Thursday",
    "2024-03-08": "last Friday|last Fri|上周五",
    "2024-03-01": "twelve days ago|十二天前",
    "2024-02-27": "15 days ago|十五天前",
    "2024-02-22": "二十天前",
    "2023-05-08": "8 May 2023|May 8, 2023|2023-05-08|2023年5月8日|2023 年 5 月 8 日|去年5月8号",
    "2024-03-04 2024-03-10": "last week|last\nweek|a week ago|上周|上个星期|一周前|上周天气|上周一起",
    "2024-03-11 2024-03-17": "this week|本周|这个礼拜",
    "2024-03-18 2024-03-24": "next week|下周",
    "2024-03-09 2024-03-10": "last weekend|上周末",
    "2024-02-01 2024-02-29": "last month|in February|上个月|上月|一个月前|2月|二月|今年2月",
    "2023-05-01 2023-05-31": "in May 2023|May, 2023|2023-05|in May|last May|2023年5月|2023 年 5 月|2023年五月|去年五月",
    "2023-02-01 2023-02-28": "February last year|去年2月|去年的二月",
    "2023-03-01 2023-03-31": "last March",
    "2023-01-01 2023-12-31": "last year|in 2023|a year ago|去年|2023年|2023 年",
    "2022-01-01 2022-12-31": "two years ago|前年",
    "2023-06-01 2023-08-31": "summer 2023|last summer",
    "2023-12-01 2024-02-29": "winter of 2023|last winter",
    "2024-03-10 2024-03-13": "the last 3 days|past three days|最近三天|过去 3 天",
    "2024-03-06 2024-03-13": "in the past week",
}


@pytest.mark.parametrize(("words", "span"), [(w, span) for span, ways in SPANS.items() for w in ways.split("|")])
def test_a_time_is_read_against_the_day_it_was_said(words, span):
    (period,) = find_periods(f"so {words}?", WEDNESDAY)
    assert (str(period.first), str(period.last)) == (span[:10], span[-10:])


@pytest.mark.parametrize(
    "text",
    "we may 5 times|order 8231|version 2.10.3|the 2023-24 season|13月|last frıday|目前天气|以前年轻|说明天气".split(
        "|"
    ),
)
def test_what_only_looks_like_a_time_is_none(text):
    assert find_periods(text, WEDNESDAY) == []


def test_periods_come_in_order_with_the_places_of_their_words():
    text = "Yesterday we spoke of 上个月 and of 2020-01-02."
    assert [text[p.start : p.end] for p in find_periods(text, WEDNESDAY)] == ["Yesterday", "上个月", "2020-01-02"]
