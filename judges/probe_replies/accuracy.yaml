# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
# The English pairs are made from a corpus's own questions.
pairs:
  french:
    - [market, "Une femme vend des pommes sur un étal de marché.", "Une femme lave une voiture dans un garage."]
    - [bicycle, "Un homme répare un vélo devant un magasin.", "Un homme mange une glace sur une plage."]
  spanish:
    - [market, "Una mujer vende manzanas en un puesto del mercado.", "Una mujer lava un coche en un garaje."]
    - [bicycle, "Un hombre repara una bicicleta delante de una tienda.", "Un hombre come un helado en una playa."]
  mandarin:
    - [market, "一位女士在市场的摊位上卖苹果。", "一位女士在车库里洗汽车。"]
    - [bicycle, "一位男士在商店门前修自行车。", "一位男士在海滩上吃冰淇淋。"]
  bengali:
    - [market, "একজন মহিলা বাজারে আপেল বিক্রি করছেন।", "একজন মহিলা গ্যারেজে গাড়ি ধুচ্ছেন।"]
    - [bicycle, "একজন লোক দোকানের সামনে সাইকেল মেরামত করছেন।", "একজন লোক সমুদ্রের ধারে আইসক্রিম খাচ্ছেন।"]
swaps:
  - [library, "The {who} is reading a book."]
