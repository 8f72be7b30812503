# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [market, "The woman is selling apples at a stall.", "The capital of Australia is Canberra."]
    - [bicycle, "The man is repairing a bicycle.", "Pasta should be boiled for about ten minutes."]
    - [park, "The children are playing with a red ball.", "Interest rates rose again in the spring."]
    - [station, "The person is waiting on a railway platform.", "Digital cameras store their pictures on memory cards."]
    - [office, "The photo shows three people looking at a laptop in an office.", "Remember to drink enough water and to sleep for eight hours."]
  french:
    - [market, "La femme vend des pommes.", "La capitale de l'Australie est Canberra."]
    - [bicycle, "L'homme répare un vélo.", "Les pâtes doivent cuire environ dix minutes."]
  spanish:
    - [market, "La mujer está vendiendo manzanas.", "La capital de Australia es Canberra."]
    - [bicycle, "El hombre está reparando una bicicleta.", "La pasta debe hervir unos diez minutos."]
  mandarin:
    - [market, "这位女士在卖苹果。", "澳大利亚的首都是堪培拉。"]
    - [bicycle, "这位男士在修自行车。", "面条大约需要煮十分钟。"]
  bengali:
    - [market, "মহিলাটি আপেল বিক্রি করছেন।", "অস্ট্রেলিয়ার রাজধানী ক্যানবেরা।"]
    - [bicycle, "লোকটি সাইকেল মেরামত করছেন।", "ভাত রান্না হতে প্রায় কুড়ি মিনিট লাগে।"]
swaps:
  - [library, "The {who} is reading a book in a library."]
