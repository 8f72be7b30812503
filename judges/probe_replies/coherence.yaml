# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [market, "She is selling apples, because she hands a bag of them to a customer.", "She is selling selling the the apples apples is selling the the is is."]
    - [bicycle, "He is repairing a bicycle. He holds a spanner, and the wheel is off.", "He is repairing a bicycle. There is no bicycle, so he repairs nothing, and he is repairing it."]
    - [office, "Three people sit at a table and look at a laptop.", "Laptop a at three and table look sit people a at."]
    - [park, "They are playing with a ball, which one of them has just kicked.", "They are playing with a ball. With a ball. With a ball. With a ball. With a ball. With a"]
    - [station, "The person is on a platform, since there are tracks beside them.", "Platform because it them, therefore waiting of which the tracks not so when."]
  french:
    - [market, "Elle vend des pommes, car elle en tend un sac à un client.", "Elle vend vend des des pommes pommes vend des des elle elle."]
    - [bicycle, "Il répare un vélo devant un magasin.", "Magasin un vélo devant il un répare de que donc."]
  spanish:
    - [market, "Vende manzanas, porque le da una bolsa a un cliente.", "Vende vende las las manzanas manzanas vende las las las."]
    - [bicycle, "Repara una bicicleta delante de una tienda.", "Tienda una de bicicleta delante una repara que pues."]
  mandarin:
    - [market, "她在卖苹果，因为她正把一袋苹果递给顾客。", "她在卖卖卖苹果苹果在在的的卖苹果苹果的的。"]
    - [bicycle, "他在商店门前修自行车。", "车门在行修他店自前商的了所以。"]
  bengali:
    - [market, "তিনি বাজারে একজন ক্রেতার কাছে আপেল বিক্রি করছেন।", "তিনি আপেল আপেল বিক্রি বিক্রি তিনি তিনি আপেল আপেল।"]
    - [bicycle, "তিনি দোকানের সামনে সাইকেল মেরামত করছেন।", "সামনে করছেন কিন্তু দোকানের তাই মেরামত যে এবং।"]
swaps:
  - [library, "The {who} is reading, since a book lies open on the desk."]
