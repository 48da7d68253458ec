# ruff: noqa: RUF001

import time

import pytest

from rlprep_verl.labels import LABELS
from rlprep_verl.reading.answers import TEMPLATES
from tests.trainer.scoring import boxed, score

META = '{"options": ["12", "A and C", "14", "15", "12"]}'
RIGHT = [
    ("B", "The answer is B. A train is faster."),
    ("B", "B"),
    ("B", "b"),
    ("B", "(B)"),
    ("B", "**B**"),
    ("B", "Answer: B"),
    ("B", boxed("B")),
    ("B", boxed("\\text{(B)}")),
    ("B", "#### B"),
    ("B", "Option B is correct."),
    ("B", "The answer is (B) A and C"),
    ("A", "E"),
    ("A", "The answer is A because x"),
    ("B", "The answer is B, not A."),
    ("C", "So we get\nC) 14"),
    ("C", "The answer is 14."),
    ("C", "The answer is A. Wait, no. The answer is C."),
    ("C", "I choose C"),
    ("C", "The correct option is **C**."),
    ("C", "The answer is:\n\nC"),
    ("C", "The answer is C. The wrong answer is D."),
    ("C", "<answer>C</answer>"),
    ("C", "The answer is C. Option D is wrong."),
    ("C", "The answer is C; D is too big."),
    ("C", "The answer is C, and I am sure."),
    ("C", "the answer is c."),
    ("C", "Thus C."),
    ("C", "C. 14\nbecause it is."),
    ("C", "C\n\nBecause A is too small."),
]
WRONG = [
    ("B", "The answer is A or B"),
    ("A", "The answer is A or B"),
    ("A", "The answer is A train"),
    ("A", "A train is faster."),
    ("B", "The answer is not B."),
    ("B", "The answer is B/C"),
    ("B", "The answer is B, C"),
    ("B", "The answer is B and C"),
    ("B", "A B C D E"),
    ("A", "A B C D E"),
    ("E", "A) 12\nB) 1\nC) 14\nD) 15\nE) 12"),
    ("C", "The answer is C. Or maybe D."),
    ("C", "The answer is C) 14 or D) 15"),
    ("C", boxed("C") + " or " + boxed("D")),
    ("D", boxed("C") + " or " + boxed("D")),
    ("C", boxed("C, D")),
    ("C", boxed("CD")),
    ("C", ""),
    ("C", "The answer is either C or D"),
    ("A", "The answer is a good one"),
    ("C", "C or D"),
    ("C", "The answer is C (or D)"),
    ("C", "The answer is C or the answer is D"),
    ("D", "The answer is C or the answer is D"),
]


@pytest.mark.parametrize(("reference", "response"), RIGHT, ids=lambda text: text[:30])
def test_the_right_answer_earns_one_however_it_is_written(reference, response):
    assert score("choice", reference, response, meta=META)["score"] == 1


@pytest.mark.parametrize(("reference", "response"), WRONG, ids=lambda text: text[:30])
def test_a_near_miss_or_a_hedge_earns_nothing(reference, response):
    result = score("choice", reference, response, meta=META)
    assert (result["score"], result["timed_out"]) == (0, 0)


ANIMALS = {"options": ["cat", "dog", "fish", "bird"]}


def paid(response, meta=ANIMALS, **options):
    """Every reference that would reward the response."""
    return "".join(
        letter for letter in "ABCD" if score("choice", letter, response, meta, **options)["score"]
    )


def each(*responses):
    return pytest.mark.parametrize("response", responses)


@each(
    "الإجابة: ب",
    "الإجابة الصحيحة هي (ب).",
    "উত্তরঃ খ",
    "উত্তর: ব",
    "সঠিক উত্তর হল B।",
    "Antwort: B",
    "Die richtige Antwort ist B, weil A falsch ist.",
    "**Respuesta:** B",
    "La respuesta correcta es la B.",
    "La respuesta correcta es la opción B) dog.",
    "Réponse : B",
    "La bonne réponse est l'option B.",
    "उत्तर: B",
    "सही उत्तर B है।",
    "Jawaban yang benar adalah B.",
    "La risposta corretta è la B.",
    "答え：Ｂ",
    "正解はBです。",
    "정답은 B입니다.",
    "답변: B",
    "A resposta correta é a letra B.",
    "A alternativa correta é a B.",
    "Jibu sahihi ni B.",
    "Ìdáhùn: B",
    "Ìdáhùn tó tọ́ ni B.",
    "Правильный ответ: B",
)
@pytest.mark.parametrize("meta", [ANIMALS, None])
def test_the_markers_of_other_languages_are_read(response, meta):
    assert paid(response, meta) == paid(f"1 + 1 = 2.\n{response}", meta) == "B"


@each(
    "【解析】狗会叫。<eoe>\n【答案】 B <eoa>",
    "【答案】: B <eoa>",
    "【答案】\nB\n<eoa>",
    "【答案】B．狗 <eoa>",
    "狗会叫，故选B",
    "A、猫不会，A错误；\nB、狗会，B正确；\nC、鱼不会，C错误。\n故选： B。",
    "所以答案为B。",
    "本题选B项。",
    "因此，选择B．狗。",
    "狗会叫，故B项正确；A、C、D项错误。",
    "正确答案是（B）",
    "正确答案是选项B。",
    "故选B，排除A、C、D。",
    "答案是B，A项错误。",
    "【答案】B\n【解析】A项错误，猫不会。B项正确。C项不符合题意。",
    "【答案】B\n【解析】A正确；B错误；C正确；D正确。",
    "【答案】B <eoa>\n【解析】\nA．猫不会叫。\nB．狗会叫。\nC．鱼不会叫。\n<eoe>",
    "A正确；B错误；C正确；D正确。故选B。",
)
@pytest.mark.parametrize("meta", [ANIMALS, None])
def test_chinese_exam_forms_are_read(response, meta):
    assert paid(response, meta) == "B"


@each(
    "It barks.\nSo the animal is (B) dog.",
    "It barks, which corresponds to option B.",
    "The answer is a barking animal, so it is (B).",
    "The answer is B.\n\nI hope this answer is helpful! Do you want more?",
    "The answer is B. Let me know if you have a question or two.",
    "The answer is B. It can't be A or C.",
    "The answer is B. None of the other options barks.",
    "Answer: B\n\nA) cat: meows\nB) dog: barks\nC) fish: swims",
    "Answer: **B. dog**\n\n**A. cat**\nCats meow.\n**C. fish**\nFish swim.",
    "If it barks, the answer is B.",
    "Is the answer A? No. The answer is B.",
    "The answer is B. If the answer were A, it would meow.",
    "A) cat\nB) dog\nC) fish\nD) bird\nThe answer is B.",
    "A is wrong. B is correct. C and D are wrong.",
    "The answer is Dog.",
    "B. It barks.",
    "So the animal is dog (B).",
    "A) cat: no.\nB) dog: yes.\n\nB",
    "B) dog",
    "dog",
    r"The answer is $\boxed{\textbf{(B)}\ dog}$.",
    "The answer is:\n\\[\n\\boxed{B}\n\\]",
    "<answer>\nB\n</answer>",
    '{"answer": "B"}',
)
def test_a_choice_stands_among_reasons_and_sign_offs(response):
    assert paid(response) == "B"


@each(
    *(f"The answer is {hedge}" for hedge in ("(A) (B) (C)", "AB", "A-D", "A+B", "b) or c)")),
    *(
        f"Answer: A{joint}B"
        for joint in ("、", "或", " oder ", " o ", " 또는 ", "\n", "\n\nor ", ". ")
    ),
    "Answer: A vs. B",
    "A or\nThe answer is B",
    "The answer is A. The answer is B.",
    "The answer is B; C is possible too.",
    "Answer: A or\nAnswer: B",
    "Answer: A, Answer: B",
    "Answer: (B) dog or cat",
    "Answer: B or something else",
    "Answer:\nA) cat\nB) dog",
    "Answer: (A) cat\n(B) dog\nThat is all.",
    "The answer is B. It could also be C.",
    "The answer is B. Another possible answer is C.",
    "The answer is B. C is also correct.",
    "The answer is B." + " It barks." * 100 + " Or C.",
    "The answer is B" + " and so on" * 100 + " and C",
    "A is correct. B is correct.",
    "A and B are correct.",
    "【答案】B、C、D <eoa>",
    "故选：BD。",
    "故选B和C",
    "الإجابة: أ وب",
    r"\boxed{A} \boxed{B}",
    "<answer>A</answer><answer>B</answer> or C",
    "<answer>A\nB</answer>",
)
def test_a_hedge_pays_none_of_its_letters(response):
    assert paid(response) == ""


@each(
    "Option B is wrong",
    "B is not the answer",
    "(B) dog is incorrect.",
    "B) dog - wrong",
    "B项错误",
    "不选B",
    "正解はBではありません。",
    "정답은 B가 아닙니다.",
    "Die Antwort ist B nicht.",
    "I don't think the answer is B.",
    "I would not choose B.",
    "So the animal is not (B) dog.",
    "The least likely option is B.",
    r"It is not \boxed{B}.",
)
def test_a_rejected_option_earns_nothing(response):
    assert paid(response) == ""


@each(
    "On reflection, the answer is E.",
    "On reflection, the answer is none of these.",
    "Actually, none of these is right.",
    "The answer is a horse.",
    "Wait, that's wrong.",
    "No, B is wrong.",
    "Wait, no, it's C.",
    "So there is no answer.",
    "答案是E。",
)
@pytest.mark.parametrize("earlier", ["The answer is B.", "Answer: B\n", r"\boxed{B}."])
def test_a_choice_that_is_taken_back_earns_nothing(earlier, response):
    assert paid(f"{earlier} {response}") == ""


@each(
    "Is the answer B?",
    "The answer is B?",
    "B?",
    "If the answer is B, then it barks.",
    "Suppose the answer is B.",
    "The answer could be B.",
    "It is tempting to choose B.",
    "Let me check whether B is correct.",
    r"Is it \boxed{B}?",
    "如果答案是B，那么它会叫。",
    "正解はBですか",
    "A) cat\nB) dog\nC) fish\nD) bird",
    "A. cat B. dog C. fish D. bird",
    "cat\ndog\nfish\nbird",
    "Select the correct option (A-D).",
    "Choose A, B, C or D.",
    'End with "The answer is X", where X is the right option\'s letter.',
    'For example, "Answer: A".',
    "例如：【答案】: A <eoa>",
)
def test_what_is_asked_supposed_or_echoed_is_no_choice(response):
    assert paid(response) == ""


@each(
    "The answer is (B) cat",
    "Answer: B. cat",
    "B) cat",
    "The answer is B cells.",
    "Answer: A Tale of Two Cities",
    "Answer: I think so.",
    "Resposta: A capital é Lisboa.",
    "La respuesta es a veces.",
    "The answer is a",
    r"\boxed{B^2}",
    r"\boxed{B_1}",
    r"\boxed{B",
)
def test_a_letter_that_stands_for_something_else_earns_nothing(response):
    assert paid(response) == ""


def test_an_option_whose_text_begins_with_a_letter_is_told_from_that_letter():
    meta = {"options": ["B cells", "A and C", "none of these", "1"]}
    assert paid("The answer is B cells.", meta) == "A"
    assert paid("The answer is (B) A and C.", meta) == "B"
    assert paid("The answer is none of these.", meta) == "C"


def test_a_letter_with_a_rival_text_that_resembles_its_own_earns_nothing():
    meta = {"options": ["250", "2", "No. It is odd.", "No. It is even."]}
    assert paid("The answer is (A) 2", meta) == ""
    assert paid("The answer is (C) No. It is even.", meta) == ""
    assert paid("The answer is (A) bb", {"options": ["Bb", "bb", "BB", "b"]}) == ""


def test_a_response_with_too_many_letters_to_read_earns_nothing():
    assert paid("The answer is B." + " Not C." * 10) == "B"
    assert paid("The answer is B." + " Not C." * 1000) == ""


def test_options_without_text_are_not_the_same_option():
    assert paid("Answer: B", {"options": [""] * 4}) == "B"


@pytest.mark.parametrize("asked", TEMPLATES)
def test_every_label_earns_one_in_every_format(asked):
    meta = {"options": [*LABELS[1:60], "A"], "answer_format": asked}
    for label in LABELS[:60]:
        response = TEMPLATES[asked].format(label)
        assert score("choice", label, response, meta, strict=True)["score"] == 1, response


@pytest.mark.parametrize("piece", ["A ", "(B) is ", "answer is ", "if 选B", "*", "B\n", "Ｂ，"])
def test_a_long_response_is_read_in_bounded_time(piece):
    start = time.process_time()
    score("choice", "B", "Answer: B. " + piece * (19_000 // len(piece)), ANIMALS)
    score("choice", "B", piece * 100_000, ANIMALS)
    assert time.process_time() - start < 2
