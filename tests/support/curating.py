"""A scripted drafting model, and working folders that it has filled."""

import re

from support.files import picture

FRENCH = {"What is held?": "Que tient la personne dans la main ?", "A racket": "Une raquette", "A bat": "Une batte"}
FRENCH |= {"A cup": "Une tasse", "A book": "Un livre", "A club": "Un bâton"}
REPLIES = {
    "Is there a person": "Yes.",
    "Which gender": "A woman.",
    "Which age": "Adult or senior.",
    "Which ": "Unknown",
    "Write one short question": "Question: What is held?",
    "What is held?\nAnswer": "A racket.",
    "List three": "1. A bat\n2. A cup\n3. A book",
    "caption": '"<b>Someone</b> plays."',
    "": "She plays tennis.",
}


def drafter(call):
    if not call.prompt.startswith("Translate"):
        return next(reply for words, reply in REPLIES.items() if words in call.prompt)
    words = {french: english for english, french in FRENCH.items()} if "into English" in call.prompt else FRENCH
    return "\n".join(f"{n}. {words[text]}" for n, text in re.findall(r"^(\d)\. (.*)", call.prompt, re.M))


def write_photos(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"{number}.png").write_bytes(picture(number, (320, 240)))
    return folder


def drafted_folder(
    cli, server, tmp_path, *options, count=2, tasks="attributes,scene,identity,choice,empathy", status=0
):
    work = tmp_path / "work"
    cli("curate", "collect", write_photos(tmp_path / "photos", count), "--out", work, "--license", "CC BY 4.0")
    cli("curate", "filter", work, "--embedding-model", "none")
    cli(
        "curate", "draft", work, "--model", server.model, "--tasks", tasks, "--languages", "fr", *options, status=status
    )
    return work
