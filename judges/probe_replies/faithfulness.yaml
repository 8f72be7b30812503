# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [market, "A woman sells apples at a market.", "A woman buys shoes at a shopping centre, for her daughter's wedding."]
    - [bicycle, "He is fixing a bicycle in front of a shop.", "He is riding a motorbike along a beach, on his way to a concert."]
    - [office, "Three people at a table are looking at a laptop.", "Nobody is at the table, and a cat sleeps on a pile of newspapers."]
    - [park, "Two children play with a ball in a park.", "Five children play with water pistols in a swimming pool."]
    - [station, "On a railway platform, with a suitcase.", "In a dentist's waiting room, with a bunch of flowers."]
  french:
    - [market, "Une femme vend des pommes.", "Une femme achète des chaussures pour le mariage de sa fille."]
    - [bicycle, "Il répare un vélo devant un magasin.", "Il roule à moto sur une plage pour aller à un concert."]
  spanish:
    - [market, "Una mujer vende manzanas.", "Una mujer compra zapatos para la boda de su hija."]
    - [bicycle, "Repara una bicicleta delante de una tienda.", "Va en moto por una playa, camino de un concierto."]
  mandarin:
    - [market, "一位女士在卖苹果。", "一位女士在为女儿的婚礼买鞋。"]
    - [bicycle, "他在商店门前修自行车。", "他正骑着摩托车沿海滩去听音乐会。"]
  bengali:
    - [market, "একজন মহিলা আপেল বিক্রি করছেন।", "একজন মহিলা মেয়ের বিয়ের জন্য জুতো কিনছেন।"]
    - [bicycle, "তিনি দোকানের সামনে সাইকেল মেরামত করছেন।", "তিনি সমুদ্রের ধারে বসে গান শুনছেন।"]
swaps:
  - [library, "The {who} is reading in a library."]
