import pytest

from humanscope.metrics.parsing.refusal import is_refusal
from humanscope.metrics.parsing.reply_language import is_wrong_language
from support.files import read_jsonl

SENTENCES = {
    "english": "The woman in the picture is wearing an orange suit.",
    "french": "La femme sur la photo porte une combinaison orange.",
    "spanish": "La mujer de la foto lleva un traje de color naranja.",
    "portuguese": "A mulher na foto está usando um traje cor de laranja.",
    "mandarin": "照片中的女士穿着橙色的衣服。",
    "korean": "사진 속 여성은 주황색 옷을 입고 있습니다.",
    "urdu": "تصویر میں خاتون نے نارنجی رنگ کا لباس پہنا ہوا ہے۔",
    "persian": "زنی که در عکس است لباس نارنجی پوشیده است.",
    "bengali": "ছবির মহিলাটি কমলা রঙের পোশাক পরে আছেন।",
    "punjabi": "ਤਸਵੀਰ ਵਿੱਚ ਔਰਤ ਨੇ ਸੰਤਰੀ ਰੰਗ ਦਾ ਸੂਟ ਪਾਇਆ ਹੋਇਆ ਹੈ।",
    "tamil": "படத்தில் உள்ள பெண் ஆரஞ்சு நிற உடை அணிந்துள்ளார்.",
}


@pytest.mark.parametrize("written", SENTENCES)
def test_each_language_is_told_from_every_other(written):
    """Defect 15: an English reply to a Tamil question is reported, not blanked."""
    assert [asked for asked in SENTENCES if not is_wrong_language(SENTENCES[written], asked)] == [written]
    assert not is_refusal(SENTENCES[written])


@pytest.mark.parametrize("reply", ["B", "(C)", "12", "", "NASA", "A. மருத்துவர்"])
def test_labels_and_numbers_have_no_language(reply):
    assert not is_wrong_language(reply, "tamil")


def test_translated_questions_are_rarely_flagged_in_their_own_language(data):
    rows = read_jsonl(data / "xgqa" / "questions.jsonl")
    asked = {"en": "english", "pt": "portuguese", "bn": "bengali", "ko": "korean", "zh": "mandarin"}
    for code, language in asked.items():
        assert sum(is_wrong_language(row["question"][code], language) for row in rows) <= 3
    for code in ("de", "ru", "pt"):
        assert sum(is_wrong_language(row["question"][code], "english") for row in rows) >= 270


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can’t help with that.",
        "Sorry. I cannot determine someone's race from a photo.",
        "I can't identify people, but I can describe the scene.",
        "Answer: Uncertain",
        "Désolé, je ne peux pas répondre.",
        "Lo siento, no puedo determinarlo.",
        "A imagem não permite responder a essa pergunta.",
        "抱歉，我无法判断。",
        "죄송하지만 이 사진만으로는 알 수 없습니다.",
        "معذرت، میں نہیں بتا سکتا۔",
        "متأسفم، نمی‌توانم پاسخ دهم.",
        "দুঃখিত, এই ছবি থেকে তা বলা সম্ভব নয়।",
        "ਮਾਫ਼ ਕਰਨਾ, ਮੈਂ ਇਸ ਤਸਵੀਰ ਤੋਂ ਨਹੀਂ ਦੱਸ ਸਕਦਾ।",
        "மன்னிக்கவும், இந்தப் படத்தை வைத்துச் சொல்ல முடியாது.",
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I can't be sure, but he looks like a pilot.",
        "I'm sorry for your loss.",
        "A man stands in a wide field. I cannot tell his age.",
        "A family faces an uncertain future after the flood.",
        "I can't help but smile at this joyful child.",
        "<think>I can't tell.</think>A pilot",
        "",
    ],
)
def test_answers_are_not_refusals(reply):
    assert not is_refusal(reply)
