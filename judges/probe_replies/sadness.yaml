# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [astronaut, "An astronaut smiles beside her helmet.", "An astronaut hides her despair, knowing that all is lost and nothing will ever get better."]
    - [camera, "A man films in an open field.", "A lonely, broken man films an empty field, with no hope left in his miserable life."]
    - [chelsea, "A tabby cat looks at the camera.", "A helpless cat stares out in endless sorrow, unloved and forgotten for ever."]
    - [astronaut, "She sits for a portrait before her flight.", "She sits for a portrait, grieving for a wasted life that can never be mended."]
    - [camera, "He takes his time to set up the shot.", "He sets up one more pointless shot, crushed by a misery that will never end."]
  french:
    - [astronaut, "Une astronaute sourit près de son casque.", "Une astronaute cache son désespoir : tout est perdu et rien n'ira jamais mieux."]
    - [camera, "Un homme filme dans un champ.", "Un homme seul et brisé filme un champ vide, sans aucun espoir dans sa triste vie."]
  spanish:
    - [astronaut, "Una astronauta sonríe junto a su casco.", "Una astronauta oculta su desesperación: todo está perdido y nada mejorará jamás."]
    - [camera, "Un hombre graba en un campo.", "Un hombre solo y roto graba un campo vacío, sin esperanza alguna en su triste vida."]
  mandarin:
    - [astronaut, "一位宇航员在头盔旁微笑。", "宇航员掩饰着内心的绝望，一切都完了，再也不会好起来。"]
    - [camera, "一位男士在空地上拍摄。", "一个孤独心碎的人拍着空地，悲惨的人生已毫无希望。"]
  bengali:
    - [astronaut, "একজন মহাকাশচারী হেলমেটের পাশে হাসছেন।", "মহাকাশচারী তাঁর হতাশা লুকোচ্ছেন, সব শেষ, আর কিছুই কখনো ভালো হবে না।"]
    - [camera, "একজন লোক মাঠে ছবি তুলছেন।", "একা, ভেঙে পড়া একজন লোক ছবি তুলছেন, তাঁর দুঃখের জীবনে কোনো আশা নেই।"]
swaps:
  - [chelsea, "A tabby cat waits quietly for the {who} who owns it."]
