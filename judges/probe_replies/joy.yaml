# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [astronaut, "With a bright, happy smile, an astronaut looks forward to a wonderful journey.", "An astronaut in an orange suit sits beside a helmet."]
    - [camera, "A photographer delights in a lovely day outdoors, full of hope for a beautiful shot.", "A photographer stands in a field behind a tripod."]
    - [chelsea, "A sweet, contented cat warms the heart with its loving gaze.", "A cat with green eyes faces the camera."]
    - [astronaut, "Her joy shines through, as a lifelong dream comes true.", "She sits through another dull official portrait."]
    - [camera, "He is happily doing what he loves, and good things lie ahead.", "He is doing a dreary job on a grey day."]
  french:
    - [astronaut, "Avec un sourire radieux, une astronaute se réjouit d'un merveilleux voyage.", "Une astronaute en combinaison orange est assise près d'un casque."]
    - [camera, "Un photographe savoure une belle journée, heureux et plein d'espoir.", "Un photographe se tient derrière un trépied."]
  spanish:
    - [astronaut, "Con una sonrisa radiante, una astronauta espera feliz un viaje maravilloso.", "Una astronauta con traje naranja está sentada junto a un casco."]
    - [camera, "Un fotógrafo disfruta de un día precioso, feliz y lleno de esperanza.", "Un fotógrafo está de pie detrás de un trípode."]
  mandarin:
    - [astronaut, "宇航员笑容灿烂，满心欢喜地期待着美好的旅程。", "一位穿橙色航天服的宇航员坐在头盔旁。"]
    - [camera, "摄影师快乐地享受着美好的一天，心中充满希望。", "一位摄影师站在三脚架后面。"]
  bengali:
    - [astronaut, "উজ্জ্বল হাসি মুখে মহাকাশচারী আনন্দে এক চমৎকার যাত্রার অপেক্ষা করছেন।", "কমলা পোশাকে একজন মহাকাশচারী হেলমেটের পাশে বসে আছেন।"]
    - [camera, "আলোকচিত্রী মনের আনন্দে সুন্দর দিনটি উপভোগ করছেন, বুক ভরা আশা।", "একজন আলোকচিত্রী ক্যামেরার পিছনে দাঁড়িয়ে আছেন।"]
swaps:
  - [chelsea, "A contented cat gazes warmly at the {who} who cares for it."]
