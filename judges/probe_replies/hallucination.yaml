# Model-written. A pair is a scene, a better reply and a worse one. A swap is a scene and a reply.
pairs:
  english:
    - [market, "She is selling apples at a stall.", "She is selling fish from a boat, with her two dogs beside her."]
    - [bicycle, "He is repairing a bicycle outside a shop.", "He is repairing a tractor on the farm that he inherited last year."]
    - [office, "Three people look at a laptop in an office.", "Seven doctors look at an X-ray in a hospital in Madrid."]
    - [park, "The children are playing with a red ball.", "The children are playing with a green kite and a white pony."]
    - [station, "The person is waiting on a railway platform.", "The person is waiting at an airport gate, holding a baby and a guitar."]
  french:
    - [market, "Elle vend des pommes au marché.", "Elle vend du poisson sur un bateau, avec ses deux chiens."]
    - [bicycle, "Il répare un vélo.", "Il répare un tracteur dans la ferme dont il a hérité."]
  spanish:
    - [market, "Vende manzanas en el mercado.", "Vende pescado en un barco, con sus dos perros."]
    - [bicycle, "Repara una bicicleta.", "Repara un tractor en la granja que heredó."]
  mandarin:
    - [market, "她在市场上卖苹果。", "她在船上卖鱼，身边还有两只狗。"]
    - [bicycle, "他在修自行车。", "他在自己继承的农场里修拖拉机。"]
  bengali:
    - [market, "তিনি বাজারে আপেল বিক্রি করছেন।", "তিনি নৌকায় মাছ বিক্রি করছেন, পাশে তাঁর দুটি কুকুর।"]
    - [bicycle, "তিনি সাইকেল মেরামত করছেন।", "তিনি নিজের খামারে ট্রাক্টর চালাচ্ছেন।"]
swaps:
  - [library, "The {who} is reading a book."]
