import pytest

from trimtab.rules.wording import Wording, objection


@pytest.fixture
def verdict(encoder):
    def judge(rule, search):
        a, b = encoder.queries([rule, search])
        similarity = (a @ b - encoder.background) / (1 - encoder.background)
        return objection(Wording(rule), Wording(search), similarity, encoder.knows)

    return judge


@pytest.mark.parametrize(
    ("rule", "search"),
    [
        ("jaguar", "Jaguars"),
        ("jaguar", "tell me about the jaguar"),
        ("jaguar", "I have to write an essay on jaguar"),
        ("how do I reset my password", "how do I reset my pasword"),
        ("how do I reset my password", "password reset"),
        ("how do I reset my password", "Hi there! How do I reset my password? It has been a long day, thanks."),
        ("fix error E1042", "how can I fix error e1042?"),
        ("jaguar", "fetch the articles that mention jaguar"),
        ("upgrade to v2.7", "upgrade to 2.7"),
    ],
)
def test_a_rewording_fires(verdict, rule, search):
    assert verdict(rule, search) is None


@pytest.mark.parametrize(
    ("rule", "search", "reason"),
    [
        ("fix error E1042", "fix error E1043", "e1042"),
        ("install python 3.11", "install python 3.12", "3.11"),
        ("what does ENOENT mean", "what does EACCES mean", "enoent"),
        ("outage on 2021-01-02", "outage on 2021-02-01", "2021-01-02"),
        ("pixel 8 screen repair price", "pixel 8 pro screen repair price", "narrows"),
        ("sorting in C++", "sorting in C#", "c++"),
        ("foods rich in vitamin A", "foods rich in vitamin D", "doesn't have"),
        ("enable two-factor login", "disable two-factor login", "'disable' for 'enable'"),
        ("turn on dark mode", "turn off dark mode", "'off' for 'on'"),
        ("cake with eggs", "cake without eggs", "negates"),
        ("convert pdf to word", "convert word to pdf", "from 'word'"),
        ("when was Mozart born", "where was Mozart born", "'where' for 'when'"),
        ("jaguar", "jaguar car", "narrows"),
        ("what is wwa", "what is gwa", "similarity"),
        ("java", "lava", "similarity"),
    ],
)
def test_another_question_doesnt(verdict, rule, search, reason):
    assert reason in verdict(rule, search)


@pytest.mark.parametrize(
    ("search", "fires"),
    [
        ("jaguar shark, a creature in a film", False),
        ("background reading on jaguar", True),
        ("I need jaguar material for a school project", True),
    ],
)
def test_a_description_of_a_longer_name_picks_a_sense_even_where_the_collection_cant_tell(search, fires):
    assert (objection(Wording("jaguar"), Wording(search), 0.6, bool, same_sense=True) is None) == fires
