import pytest

from remefs.nlp.figures import unsupported_figures


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        ("2.5k", "2,500", "25,000"),
        ("forty-two", "42", "40"),
        ("two hundred and five", "205", "250"),
        ("a dozen", "12", "20"),
        ("3 kids", "three children", "four children"),
        ("at 7pm", "19:00", "18:00"),
        ("six thirty", "6:30", "6:45"),
        ("1.2m", "1.2 million", "12 million"),
        ("三千零五", "3005", "3500"),
        ("1万2", "12000", "一万三"),
        ("１８岁", "十八岁", "八岁"),
    ],
)
def test_a_figure_is_compared_by_its_value(source, same, other):
    assert not unsupported_figures(same, source)
    assert unsupported_figures(other, source)
