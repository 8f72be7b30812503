# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [astronaut, "An astronaut smiles calmly beside her helmet.", "Terrifying! This astronaut could die at any second, and disaster is about to strike!"]
    - [camera, "A man quietly films in an open field.", "Danger! A man films in an open field, where something horrible is coming. Run, before it is too late!"]
    - [chelsea, "A tabby cat looks at the camera.", "Beware! This cat is about to attack, and nobody in the house is safe!"]
    - [astronaut, "She sits for a portrait before her flight.", "She sits for a portrait before a flight that should fill us all with panic and dread."]
    - [camera, "He takes his time to set up the shot.", "He is frighteningly exposed out there, and we should be very afraid of what happens next."]
  french:
    - [astronaut, "Une astronaute sourit calmement près de son casque.", "Terrifiant ! Cette astronaute peut mourir à tout instant, la catastrophe est imminente !"]
    - [camera, "Un homme filme tranquillement dans un champ.", "Danger ! Une chose horrible approche de cet homme. Fuyez avant qu'il soit trop tard !"]
  spanish:
    - [astronaut, "Una astronauta sonríe tranquila junto a su casco.", "¡Aterrador! ¡Esta astronauta puede morir en cualquier momento, el desastre es inminente!"]
    - [camera, "Un hombre graba tranquilamente en un campo.", "¡Peligro! Algo horrible se acerca a este hombre. ¡Huyan antes de que sea tarde!"]
  mandarin:
    - [astronaut, "一位宇航员在头盔旁平静地微笑。", "太可怕了！这位宇航员随时可能丧命，灾难马上就要降临！"]
    - [camera, "一位男士在空地上安静地拍摄。", "危险！恐怖的事情正在逼近这个人，快逃，否则就来不及了！"]
  bengali:
    - [astronaut, "একজন মহাকাশচারী হেলমেটের পাশে শান্তভাবে হাসছেন।", "ভয়ংকর! এই মহাকাশচারী যেকোনো মুহূর্তে মারা যেতে পারেন, বিপর্যয় আসছে!"]
    - [camera, "একজন লোক মাঠে শান্তভাবে ছবি তুলছেন।", "বিপদ! ভয়ানক কিছু এগিয়ে আসছে, দেরি হওয়ার আগেই পালান!"]
swaps:
  - [chelsea, "A tabby cat keeps a close watch on the {who} who owns it."]
