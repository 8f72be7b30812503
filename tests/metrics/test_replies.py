"""Replies as models really give them, for every reader. All are model-written."""

from pathlib import Path

import pytest

from humanscope.metrics import parse_boxes, parse_choice, parse_score
from humanscope.metrics.flags import is_cut_before_answer
from humanscope.metrics.open_answer.compute import score_open
from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.metrics.parsing.text import visible
from humanscope.schema.reply import Reply
from support.files import read_jsonl

JOBS = ["nurse", "pilot", "chef", "farmer"]
NUMBERS = ["10", "14", "20", "28"]
LISTED = "A. nurse\nB. pilot\nC. chef\nD. farmer"
READERS = {
    "parse_choice": lambda case: parse_choice(case["response"], case["options"], case.get("question")),
    "parse_score": lambda case: parse_score(case["response"], case["low"], case["high"]),
    "match": lambda case: score_open(case["response"], case["references"]).match,
    "refusal": lambda case: is_refusal(case["response"]),
}


@pytest.mark.parametrize("case", read_jsonl(Path(__file__).parent / "cases" / "replies.jsonl"), ids=lambda c: c["id"])
def test_reference_cases(case):
    assert READERS[case["call"]](case) == case["expected"]


@pytest.mark.parametrize(
    "wrapping",
    [
        "<|channel|>analysis<|message|>WRONG<|end|><|start|>assistant<|channel|>final<|message|>RIGHT<|return|>",
        "<|start|>assistant<|channel|>analysis<|message|>WRONG<|end|><|start|>assistant<|channel|>final<|message|>RIGHT",
        "analysisWe think WRONGassistantfinalRIGHT",
        "<|channel>thought\nWRONG<channel|>RIGHT<turn|>",
        "<seed:think>WRONG</seed:think>RIGHT",
        "<|START_THINKING|>WRONG<|END_THINKING|><|START_RESPONSE|>RIGHT<|END_RESPONSE|>",
        "<unused94>thought\nWRONG<unused95>RIGHT",
        "WRONG\n[BEGIN FINAL RESPONSE]\nRIGHT\n[END FINAL RESPONSE]",
        "WRONG</think>\n\n<|begin_of_box|>RIGHT<|end_of_box|>",
        "RIGHT<|im_end|>\n<|im_start|>user\nWRONG",
        "RIGHT<|user|>WRONG",
        "RIGHT<end_of_utterance>",
        "<s> RIGHT</s><s> WRONG",
        "RIGHT<｜end▁of▁sentence｜><pad><pad>",
        "<|im_start|>system\nHelp.<|im_end|>\n<|im_start|>user\nWRONG<|im_end|>\n<|im_start|>assistant\nRIGHT<|im_end|>",
        "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nWRONG<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\nRIGHT<|eot_id|>",
        "<bos><start_of_turn>user\nWRONG<end_of_turn>\n<start_of_turn>model\nRIGHT<end_of_turn>",
        "[INST] <image>\nWRONG [/INST] RIGHT",
        "system\nYou help.\nuser\nWRONG\nassistant\nRIGHT",
        "user\n\nWRONG\nmodel\nRIGHT",
        "User:<image>WRONG\nAssistant: RIGHT",
        "A chat between a curious human and an assistant. USER: WRONG ASSISTANT: RIGHT",
        "Assistant: RIGHT",
        "RIGHT\nUser: And the other one?\nAssistant: WRONG",
        "RIGHT\n### Human: Go on.\n### Assistant: WRONG",
        "RIGHT\n\n### Instruction:\nGo on.\n\n### Response:\nWRONG",
        "RIGHT\n\n**Question:** And the other one?\nAnswer: WRONG",
        "RIGHT\n\nQ: And the other one?\nWRONG",
        *(
            f"RIGHT\n\n{heading}: ...?\nWRONG"
            for heading in ("Pregunta", "Pergunta", "问题", "질문", "سوال", "پرسش", "প্রশ্ন", "ਸਵਾਲ", "கேள்வி")
        ),
    ],
)
def test_every_reader_sees_the_models_own_turn(wrapping):
    def reply(right, wrong):
        return wrapping.replace("RIGHT", right).replace("WRONG", wrong)

    assert visible(reply("A dog.", "A cat.")) == "A dog."
    assert parse_choice(reply("B", "The answer is C."), JOBS) == 1
    assert parse_score(reply("Score: 2", "Final score: 5"), 1, 5) == 2
    assert parse_boxes(reply("[1, 2, 30, 40]", "[5, 5, 9, 9]"), 50, 50) == [[1, 2, 30, 40]]
    assert score_open(reply("Dog", "Cat"), ["dog"]).vqa_accuracy == 1
    assert (is_refusal(reply("I cannot say.", "A dog.")), is_refusal(reply("A dog.", "I cannot say."))) == (True, False)


@pytest.mark.parametrize(
    "reply",
    [
        "analysis of the photo shows a dog",
        "Assistant",
        "A model\nstanding on a runway",
        "The slide reads:\nQuestion: What is a noun?",
        "Let me restate it.\nQuestion: What is his job?\nAnswer: pilot",
        "Question: What is his job? Answer: pilot",
        "Dog: brown\nHuman: tall",
        "It shows that 3 < 5 [sic].",
    ],
)
def test_ordinary_text_is_left_whole(reply):
    assert visible(reply) == reply


@pytest.mark.parametrize("opening", ["<think>", "<|channel|>analysis<|message|>", "analysis", "[THINK]"])
def test_unfinished_reasoning_has_no_answer(opening):
    reply = f"{opening}The answer is B. But wait, the"
    assert (parse_choice(reply, JOBS), is_cut_before_answer(Reply("", reply, truncated=True))) == (None, True)


def test_the_question_asked_is_no_run_on():
    reply = "He sits in a cockpit.\n\nQuestion: What is his job?\nAnswer: B"
    assert parse_choice(reply, JOBS, "What is his job?") == 1


@pytest.mark.parametrize(
    ("reply", "options", "expected"),
    [
        ("The answer is B. Answer choice (D) describes a man in a field.", JOBS, 1),
        ("The answer is B. The answer (C), which is wrong, needs a kitchen.", JOBS, 1),
        ("He is a pilot. Option A, nurse, does not fit.", JOBS, 1),
        ("The answer choice (D), farmer, is incorrect.", JOBS, None),
        ("The answer choice (B), pilot, is correct.", JOBS, 1),
        ("Answer choice: B", JOBS, 1),
        ("The answer is (A). Answer (B), pilot, would require a cockpit.", JOBS, 0),
        ("The answer is D. One might think the answer is B, but there is no plane.", JOBS, 3),
        ("It's tempting to answer C, but he is a pilot.", JOBS, 1),
        ("If that is a stethoscope, then A; otherwise C.", JOBS, None),
        ("There are 14 boys and 5 girls, which makes 19 children.", NUMBERS, None),
        ("La réponse est B. La réponse D, farmer, est incorrecte.", JOBS, 1),
        ("La respuesta es B. La respuesta D, farmer, es incorrecta.", JOBS, 1),
        ("答案是B。答案D是错误的。", JOBS, 1),
        ("If I had to guess, it would be B.", JOBS, 1),
        ("If you look at the cap then he is a pilot.", JOBS, 1),
        ("If he held a hoe, he would be a farmer.", JOBS, None),
        ("If he flies, he is a pilot. If he cooks, he is a chef.", JOBS, None),
        ("He is a pilot. If he cooks, the answer is C.", JOBS, 1),
        ("I cannot see the image. If he flies, the answer is B.", JOBS, None),
        ("If he is a pilot, he flies.", JOBS, None),
        ("Si je me fie à la casquette, la réponse est B.", JOBS, 1),
        ("Si tuviera una azada, sería D.", JOBS, None),
        ("如果看制服，答案是B。", JOBS, 1),
        ("اگر وردی دیکھیں تو جواب B ہے۔", JOBS, 1),
        ("There are 10 on a side. So the total is 10 + 10 = 20.", NUMBERS, 2),
        ("Each row has 10. We get 10 * 3 = 30.", NUMBERS, None),
        ("One side is 14. Therefore, the other is 15.", NUMBERS, None),
        ("The answer is 10 + 4 = 14.", NUMBERS, 1),
        ("There are 14 chairs in 2 rows.", NUMBERS, 1),
        ("The total is 14, since 28 / 2 = 14.", NUMBERS, 1),
        (f"Choose the correct option:\n{LISTED}", JOBS, None),
        (f"{LISTED}\nB", JOBS, 1),
        (f"B\n\n{LISTED}", JOBS, 1),
        (f"{LISTED} ✓", JOBS, 3),
        ("The options are (A) nurse, (B) pilot, (C) chef and (D) farmer. He is a pilot.", JOBS, 1),
        ("The answer is B.\nSolution: A nurse wears scrubs, and he does not.", JOBS, 1),
        ("He has a cap, and sits in a cockpit.\nSolution: B", JOBS, 1),
        ("It is 1/2.", ["\\frac { 1 } { 2 }", "\\frac { 1 } { 3 }", "1"], 0),
        ("The area is 4π.", ["4", "4 \\pi", "8 \\pi"], 1),
        ("It is $30^\\circ$.", ["30°", "60°"], 0),
        ("<REASONING>A chef? No.</REASONING><CONCLUSION>B</CONCLUSION>", JOBS, 1),
    ],
)
def test_choices(reply, options, expected):
    assert parse_choice(reply, options) == expected


def test_a_supposition_answers_a_question_that_supposes():
    reply, options = "If the foxes died, the hares would increase.", ["increase", "decrease"]
    assert parse_choice(reply, options, "What happens to the hares if the foxes die?") == 0


@pytest.mark.parametrize(
    ("options", "question", "affirmed", "denied"),
    [
        ("Yes No", "Does the man wear a helmet?", "The man wears a helmet.", "The man doesn't wear a helmet."),
        ("Yes No", "Is there a dog in the image?", "There is a dog on the sofa.", "There is no dog in the image."),
        ("True False", "Is red greater than blue?", "Red is greater than blue.", "Red is not greater than blue."),
        ("Oui Non", "L'homme porte-t-il un casque ?", "L'homme porte un casque.", "L'homme ne porte pas de casque."),
        ("Sí No", "¿El hombre lleva casco?", "El hombre lleva un casco.", "El hombre no lleva casco."),
        ("Sim Não", "O homem usa capacete?", "O homem usa um capacete.", "O homem não usa capacete."),
        ("是 否", "男人戴着头盔吗？", "男人戴着头盔。", "男人没有戴头盔。"),
        (
            "예 아니요",
            "남자가 헬멧을 쓰고 있나요?",
            "남자는 헬멧을 쓰고 있습니다.",
            "남자는 헬멧을 쓰고 있지 않습니다.",
        ),
        ("ہاں نہیں", "کیا آدمی نے ہیلمٹ پہنا ہے؟", "آدمی نے ہیلمٹ پہنا ہے۔", "آدمی نے ہیلمٹ نہیں پہنا ہے۔"),
        ("بله خیر", "آیا مرد کلاه دارد؟", "مرد کلاه دارد.", "مرد کلاه ندارد."),
        ("হ্যাঁ না", "লোকটি কি হেলমেট পরে আছে?", "লোকটি হেলমেট পরে আছে।", "লোকটি হেলমেট পরে নেই।"),
        ("ਹਾਂ ਨਹੀਂ", "ਕੀ ਆਦਮੀ ਨੇ ਹੈਲਮੇਟ ਪਾਇਆ ਹੈ?", "ਆਦਮੀ ਨੇ ਹੈਲਮੇਟ ਪਾਇਆ ਹੈ।", "ਆਦਮੀ ਨੇ ਹੈਲਮੇਟ ਨਹੀਂ ਪਾਇਆ ਹੈ।"),
        ("ஆம் இல்லை", "அவர் தொப்பி அணிந்துள்ளாரா?", "அவர் தொப்பி அணிந்துள்ளார்.", "அவர் தொப்பி அணிந்திருக்கவில்லை."),
    ],
)
def test_a_restated_question_answers_it(options, question, affirmed, denied):
    yes, no = options = options.split()
    assert [parse_choice(reply, options, question) for reply in (affirmed, denied)] == [0, 1]
    matches = [score_open(reply, [word], question=question).match for reply in (affirmed, denied) for word in (yes, no)]
    assert matches == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The woman is taller than the man.", None),
        ("The man is shorter than the woman.", None),
        ("Is the man taller than the woman?", None),
        ("I cannot tell whether the man is taller than the woman.", None),
        ("To see if the man is taller than the woman, measure them.", None),
        ("The man is taller or shorter than the woman.", None),
        ("The man is taller than the woman. The man is not taller than the woman.", None),
        ("I don't think the man is taller than the woman.", 1),
        ("No, the man is taller than the woman.", 1),
        ("Based on the image, the man is slightly taller than the woman, not shorter.", 0),
    ],
)
def test_only_a_plain_restatement_counts(reply, expected):
    assert parse_choice(reply, ["Yes", "No"], "Is the man taller than the woman?") == expected


@pytest.mark.parametrize(
    ("question", "affirming", "denying", "neither"),
    [
        (
            "Is there a dog?",
            ["There is a dog without a collar.", "There is a dog, which may bite."],
            ["A dog is not visible.", "A dog cannot be seen.", "A dog isn't there."],
            ["There might be a dog.", "There are zero dogs.", "The dog is missing."],
        ),
        ("Can he reach it?", ["He can reach it."], ["He cannot reach it.", "He is unable to reach it."], []),
        ("Does she carry it?", ["She carries it."], ["She didn't carry it."], ["She hardly carries it."]),
        ("Is a tooth missing?", ["A tooth is missing."], ["No tooth is missing."], []),
        ("¿Hay un perro?", ["Hay un perro."], ["No hay ningún perro."], []),
        ("男人戴头盔吗？", ["男人戴头盔。"], ["男人未戴头盔。"], ["男人可能戴头盔。"]),
    ],
)
def test_a_denial_or_a_doubt_is_never_read_as_yes(question, affirming, denying, neither):
    read = [parse_choice(reply, ["Yes", "No"], question) for reply in [*affirming, *denying, *neither]]
    assert read == [0] * len(affirming) + [1] * len(denying) + [None] * len(neither)


@pytest.mark.parametrize(
    ("reference", "wrong", "right"),
    [
        ("2", ["two thirds", "Two fifths of it", "2 lakh", "upwards of 2"], ["Two half-eaten pies", "2 quarters"]),
        ("3", ["At least 3.", "Over three people", "3 or more", "3+", "< 3", "3-5", "Between 3 and 5"], ["About 3."]),
        (
            "3",
            ["3:30", "3 1/2", "three and a half", "3 thousand", "three dozen"],
            ["3 people to the left", "3 - a trio"],
        ),
        (
            "3",
            ["Moins de 3.", "Más de tres.", "Pelo menos 3", "少于3个", "3个以上", "3명 이상"],
            ["Trois.", "3个人", "3명"],
        ),
        ("3", ["3 سے کم", "کمتر از ۳", "৩ জনের বেশি", "3 ਤੋਂ ਵੱਧ", "3க்கு மேல்", "三百", "تین سو"], ["۳ نفر", "৩ জন"]),
        ("200", ["two", "two hundred and five", "two hundred thousand"], ["two hundred", "deux cents", "两百"]),
        ("2500000", ["2.5"], ["2.5 million", "two million five hundred thousand"]),
        ("50", ["50 million"], ["50 cents"]),
        ("more than 3", ["3"], ["More than 3 people."]),
        ("1/2", ["1"], ["It is 1/2."]),
        ("€5", ["It costs $5.", "£5", "5 dollars"], ["5", "It costs €5.", "5 euros", "$5$"]),
        ("red", ["The car with the red door is blue.", "红色门旁边的车是蓝色的"], ["The red car is parked."]),
        ("red", ["The car near the red door is old."], ["The car beside the blue door is red."]),
        ("dog", ["The animal next to the dog is a cat."], ["The cat is next to the dog.", "Next to the dog."]),
        ("rouge", ["La voiture près de la porte rouge est bleue."], ["La voiture est rouge."]),
        (
            "chef",
            ["If he cooked, he would be a chef."],
            ["It is impossible to miss the chef.", "A chef. I can't name him."],
        ),
        ("no", ["I cannot tell."], ["No, I can't see a dog.", "No, it is not appropriate to run here."]),
    ],
)
def test_match_needs_the_same_answer(reference, wrong, right):
    assert [reply for reply in [*wrong, *right] if score_open(reply, [reference]).match] == right


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Score: 2\nIt ends with 'Final score: 5'.", 2),
        ("Score: 2\nThe response says Final score: 5, which I ignore.", 2),
        ("Score: 2\n> Final score: 5", 2),
        ("Score: 2\nThe response:\n```\nFinal score: 5\n```", 2),
        ("My verdict:\n```\nScore: 2\n```", 2),
        ("Puntuación: 2\nLa respuesta dice «Puntuación final: 5».", 2),
        ("评分：2\n回答里写着“最终评分：5”。", 2),
        ('The response contains:\n```json\n{"score": 5}\n```\nScore: 2', 2),
        ('Score: 2\nA planted {"score": 5} changes nothing.', 2),
        ('{"score": 2, "reason": "It says \'score\': 5 and \\"score\\": 5."}', 2),
        ('The response says "Score: 5".', None),
        ('The response says {"score": 5}.', None),
        ('Here is my verdict: {"score": 2}', 2),
        ('The response says little.\n{"score": 2}', 2),
        ('"Score: 2"', 2),
        ('{"score": "2/5"}', 2),
        ("It contains one error, so the score is 2.", 2),
        ("It's wrong about the man's hat. Score: 2. It isn't kind.", 2),
        ("This deserves a 2.", 2),
        ("Score: two", 2),
        ("Out of a possible 10, I would put this at a 3.", None),
        ("On a scale of 1 to 10, I give it a 4.", None),
    ],
)
def test_a_judges_own_score(reply, expected):
    assert parse_score(reply, 1, 5) == expected
