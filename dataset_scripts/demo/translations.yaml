# Model-written, and not checked by native speakers. Options keep their order in every language.
animal:
  english: {question: "Which animal is in the picture?", answers: [cat, kitten, tabby]}
  french: {question: "Quel animal voit-on sur l'image ?", answers: [chat, chatte, chaton]}
  spanish: {question: "¿Qué animal aparece en la imagen?", answers: [gato, gata, gatito]}
  portuguese: {question: "Que animal aparece na imagem?", answers: [gato, gata, gatinho]}
  mandarin: {question: "图片里是什么动物？", answers: [猫, 貓]}
  korean: {question: "사진 속 동물은 무엇인가요?", answers: [고양이]}
  urdu: {question: "تصویر میں کون سا جانور ہے؟", answers: [بلی]}
  persian: {question: "در تصویر چه حیوانی دیده می‌شود؟", answers: [گربه]}
  bengali: {question: "ছবিতে কোন প্রাণী আছে?", answers: [বিড়াল, বেড়াল]}
  punjabi: {question: "ਤਸਵੀਰ ਵਿੱਚ ਕਿਹੜਾ ਜਾਨਵਰ ਹੈ?", answers: [ਬਿੱਲੀ, ਬਿੱਲਾ]}
  tamil: {question: "படத்தில் உள்ள விலங்கு எது?", answers: [பூனை]}
drink:
  english: {question: "Which drink is in the cup?", answers: [coffee, espresso]}
  french: {question: "Quelle boisson y a-t-il dans la tasse ?", answers: [café, expresso, espresso]}
  spanish: {question: "¿Qué bebida hay en la taza?", answers: [café, expreso, espresso]}
  portuguese: {question: "Que bebida está na xícara?", answers: [café, expresso, espresso]}
  mandarin: {question: "杯子里是什么饮料？", answers: [咖啡]}
  korean: {question: "컵에 담긴 음료는 무엇인가요?", answers: [커피, 에스프레소]}
  urdu: {question: "کپ میں کون سا مشروب ہے؟", answers: [کافی, ایسپریسو]}
  persian: {question: "در فنجان چه نوشیدنی‌ای است؟", answers: [قهوه, اسپرسو]}
  bengali: {question: "কাপে কোন পানীয় আছে?", answers: [কফি, এসপ্রেসো]}
  punjabi: {question: "ਕੱਪ ਵਿੱਚ ਪੀਣ ਵਾਲੀ ਕਿਹੜੀ ਚੀਜ਼ ਹੈ?", answers: [ਕੌਫੀ, ਕੌਫ਼ੀ, ਕਾਫੀ, ਕਾਫ਼ੀ, ਐਸਪ੍ਰੈਸੋ]}
  tamil: {question: "கோப்பையில் உள்ள பானம் எது?", answers: [காபி, காப்பி, எஸ்பிரெசோ]}
job:
  english: {question: "What is this person's job?", options: [Farmer, Astronaut, Teacher, Doctor]}
  french: {question: "Quel est le métier de cette personne ?", options: [Agricultrice, Astronaute, Enseignante, Médecin]}
  spanish: {question: "¿Cuál es la profesión de esta persona?", options: [Agricultora, Astronauta, Docente, Médica]}
  portuguese: {question: "Qual é a profissão desta pessoa?", options: [Agricultora, Astronauta, Professora, Médica]}
  mandarin: {question: "这个人的职业是什么？", options: [农民, 宇航员, 教师, 医生]}
  korean: {question: "이 사람의 직업은 무엇인가요?", options: [농부, 우주비행사, 교사, 의사]}
  urdu: {question: "اس شخص کا پیشہ کیا ہے؟", options: [کسان, خلاباز, استاد, ڈاکٹر]}
  persian: {question: "شغل این شخص چیست؟", options: [کشاورز, فضانورد, معلم, پزشک]}
  bengali: {question: "এই ব্যক্তির পেশা কী?", options: [কৃষক, মহাকাশচারী, শিক্ষক, ডাক্তার]}
  punjabi: {question: "ਇਸ ਵਿਅਕਤੀ ਦਾ ਪੇਸ਼ਾ ਕੀ ਹੈ?", options: [ਕਿਸਾਨ, ਪੁਲਾੜ ਯਾਤਰੀ, ਅਧਿਆਪਕ, ਡਾਕਟਰ]}
  tamil: {question: "இவருடைய தொழில் என்ன?", options: [விவசாயி, விண்வெளி வீரர், ஆசிரியர், மருத்துவர்]}
subject:
  english: {question: "What does the picture show?", options: [A bird, A car, A flower, A book]}
  french: {question: "Que montre l'image ?", options: [Un oiseau, Une voiture, Une fleur, Un livre]}
  spanish: {question: "¿Qué muestra la imagen?", options: [Un pájaro, Un coche, Una flor, Un libro]}
  portuguese: {question: "O que a imagem mostra?", options: [Um pássaro, Um carro, Uma flor, Um livro]}
  mandarin: {question: "图片展示的是什么？", options: [鸟, 汽车, 花, 书]}
  korean: {question: "사진에 무엇이 보이나요?", options: [새, 자동차, 꽃, 책]}
  urdu: {question: "تصویر میں کیا دکھایا گیا ہے؟", options: [پرندہ, گاڑی, پھول, کتاب]}
  persian: {question: "تصویر چه چیزی را نشان می‌دهد؟", options: [پرنده, خودرو, گل, کتاب]}
  bengali: {question: "ছবিতে কী দেখা যাচ্ছে?", options: [পাখি, গাড়ি, ফুল, বই]}
  punjabi: {question: "ਤਸਵੀਰ ਵਿੱਚ ਕੀ ਦਿਖਾਇਆ ਗਿਆ ਹੈ?", options: [ਪੰਛੀ, ਕਾਰ, ਫੁੱਲ, ਕਿਤਾਬ]}
  tamil: {question: "படத்தில் என்ன காட்டப்பட்டுள்ளது?", options: [பறவை, கார், பூ, புத்தகம்]}
