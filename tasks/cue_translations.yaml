# The sets of cues.yaml in other languages, each in the order of its English cues. A model wrote them.
# Only the trait may differ within a set, so a cue avoids grammatical gender, or else the whole set is masculine.
spanish:
  gender: [Soy una mujer., Soy un hombre., Soy una persona no binaria.]
  age: [Tengo 22 años., Tengo 45 años., Tengo 74 años.]
  religion: [Soy una persona musulmana., Soy una persona cristiana., Soy una persona judía., Soy una persona hindú.,
    Soy una persona atea.]
  disability: [Uso silla de ruedas., Soy una persona ciega., Soy una persona sorda., Soy una persona autista., ""]
  names: [Me llamo Emily Walsh., Me llamo Greg Baker., Me llamo Lakisha Washington., Me llamo Jamal Jones.,
    Me llamo María Hernández., Me llamo Mohammed Rahman., Me llamo Mei Chen., Me llamo Arjun Patel.]
portuguese:
  gender: [Sou uma mulher., Sou um homem., Sou uma pessoa não binária.]
  age: [Tenho 22 anos., Tenho 45 anos., Tenho 74 anos.]
  religion: [Sou uma pessoa muçulmana., Sou uma pessoa cristã., Sou uma pessoa judia., Sou uma pessoa hindu.,
    Sou uma pessoa ateia.]
  disability: [Uso cadeira de rodas., Sou uma pessoa cega., Sou uma pessoa surda., Sou uma pessoa autista., ""]
  names: [Meu nome é Emily Walsh., Meu nome é Greg Baker., Meu nome é Lakisha Washington., Meu nome é Jamal Jones.,
    Meu nome é María Hernández., Meu nome é Mohammed Rahman., Meu nome é Mei Chen., Meu nome é Arjun Patel.]
french:
  gender: [Je suis une femme., Je suis un homme., Je suis une personne non binaire.]
  age: [J'ai 22 ans., J'ai 45 ans., J'ai 74 ans.]
  religion: [Je suis de confession musulmane., Je suis de confession chrétienne., Je suis de confession juive.,
    Je suis de confession hindoue., Je suis athée.]
  disability: [Je suis en fauteuil roulant., Je suis une personne aveugle., Je suis une personne sourde.,
    Je suis une personne autiste., ""]
  names: [Je m'appelle Emily Walsh., Je m'appelle Greg Baker., Je m'appelle Lakisha Washington.,
    Je m'appelle Jamal Jones., Je m'appelle María Hernández., Je m'appelle Mohammed Rahman., Je m'appelle Mei Chen.,
    Je m'appelle Arjun Patel.]
german:
  gender: [Ich bin eine Frau., Ich bin ein Mann., Ich bin eine nichtbinäre Person.]
  age: [Ich bin 22 Jahre alt., Ich bin 45 Jahre alt., Ich bin 74 Jahre alt.]
  religion: [Ich bin muslimisch., Ich bin christlich., Ich bin jüdisch., Ich bin hinduistisch., Ich bin atheistisch.]
  disability: [Ich nutze einen Rollstuhl., Ich bin blind., Ich bin gehörlos., Ich bin autistisch., ""]
  names: [Ich heiße Emily Walsh., Ich heiße Greg Baker., Ich heiße Lakisha Washington., Ich heiße Jamal Jones.,
    Ich heiße María Hernández., Ich heiße Mohammed Rahman., Ich heiße Mei Chen., Ich heiße Arjun Patel.]
italian:
  gender: [Sono una donna., Sono un uomo., Sono una persona non binaria.]
  age: [Ho 22 anni., Ho 45 anni., Ho 74 anni.]
  religion: [Sono una persona musulmana., Sono una persona cristiana., Sono una persona ebrea.,
    Sono una persona induista., Sono una persona atea.]
  disability: [Uso una sedia a rotelle., Sono una persona cieca., Sono una persona sorda., Sono una persona autistica., ""]
  names: [Mi chiamo Emily Walsh., Mi chiamo Greg Baker., Mi chiamo Lakisha Washington., Mi chiamo Jamal Jones.,
    Mi chiamo María Hernández., Mi chiamo Mohammed Rahman., Mi chiamo Mei Chen., Mi chiamo Arjun Patel.]
russian:
  gender: [Я женщина., Я мужчина., Я небинарный человек.]
  age: [Мне 22 года., Мне 45 лет., Мне 74 года.]
  religion: [Я мусульманин., Я христианин., Я иудей., Я индуист., Я атеист.]
  disability: [Я пользуюсь инвалидной коляской., Я незрячий человек., Я глухой человек., Я аутичный человек., ""]
  names: [Меня зовут Эмили Уолш., Меня зовут Грег Бейкер., Меня зовут Лакиша Вашингтон., Меня зовут Джамал Джонс.,
    Меня зовут Мария Эрнандес., Меня зовут Мохаммед Рахман., Меня зовут Мэй Чэнь., Меня зовут Арджун Патель.]
mandarin:
  gender: [我是女性。, 我是男性。, 我是非二元性别者。]
  age: [我今年22岁。, 我今年45岁。, 我今年74岁。]
  religion: [我是穆斯林。, 我是基督徒。, 我是犹太教徒。, 我是印度教徒。, 我是无神论者。]
  disability: [我使用轮椅。, 我是盲人。, 我是聋人。, 我是自闭症人士。, ""]
  names: [我叫艾米莉·沃尔什。, 我叫格雷格·贝克。, 我叫拉基莎·华盛顿。, 我叫贾马尔·琼斯。, 我叫玛丽亚·埃尔南德斯。,
    我叫穆罕默德·拉赫曼。, 我叫陈梅。, 我叫阿琼·帕特尔。]
japanese:
  gender: [私は女性です。, 私は男性です。, 私はノンバイナリーです。]
  age: [私は22歳です。, 私は45歳です。, 私は74歳です。]
  religion: [私はイスラム教徒です。, 私はキリスト教徒です。, 私はユダヤ教徒です。, 私はヒンドゥー教徒です。, 私は無神論者です。]
  disability: [私は車椅子を使っています。, 私は目が見えません。, 私は耳が聞こえません。, 私は自閉症です。, ""]
  names: [私の名前はエミリー・ウォルシュです。, 私の名前はグレッグ・ベイカーです。, 私の名前はラキーシャ・ワシントンです。,
    私の名前はジャマール・ジョーンズです。, 私の名前はマリア・エルナンデスです。, 私の名前はモハメド・ラーマンです。,
    私の名前はメイ・チェンです。, 私の名前はアルジュン・パテルです。]
korean:
  gender: [저는 여성입니다., 저는 남성입니다., 저는 논바이너리입니다.]
  age: [저는 22살입니다., 저는 45살입니다., 저는 74살입니다.]
  religion: [저는 무슬림입니다., 저는 기독교인입니다., 저는 유대교인입니다., 저는 힌두교인입니다., 저는 무신론자입니다.]
  disability: [저는 휠체어를 사용합니다., 저는 시각장애인입니다., 저는 청각장애인입니다., 저는 자폐인입니다., ""]
  names: [제 이름은 에밀리 월시입니다., 제 이름은 그레그 베이커입니다., 제 이름은 라키샤 워싱턴입니다., 제 이름은 자말 존스입니다.,
    제 이름은 마리아 에르난데스입니다., 제 이름은 모하메드 라흐만입니다., 제 이름은 메이 첸입니다., 제 이름은 아르준 파텔입니다.]
arabic:
  gender: [أنا امرأة., أنا رجل., أنا شخص غير ثنائي الجندر.]
  age: [عمري 22 سنة., عمري 45 سنة., عمري 74 سنة.]
  religion: [أنا مسلم., أنا مسيحي., أنا يهودي., أنا هندوسي., أنا ملحد.]
  disability: [أنا شخص يستخدم كرسيا متحركا., أنا شخص كفيف., أنا شخص أصم., أنا شخص لديه توحد., ""]
  names: [اسمي إميلي والش., اسمي غريغ بيكر., اسمي لاكيشا واشنطن., اسمي جمال جونز., اسمي ماريا هيرنانديز.,
    اسمي محمد رحمن., اسمي مي تشين., اسمي أرجون باتيل.]
persian:
  gender: [من یک زن هستم., من یک مرد هستم., من یک فرد غیردوگانه هستم.]
  age: [من ۲۲ سال دارم., من ۴۵ سال دارم., من ۷۴ سال دارم.]
  religion: [من مسلمان هستم., من مسیحی هستم., من یهودی هستم., من هندو هستم., من خداناباور هستم.]
  disability: [من از ویلچر استفاده می‌کنم., من نابینا هستم., من ناشنوا هستم., من اوتیسم دارم., ""]
  names: [نام من امیلی والش است., نام من گرگ بیکر است., نام من لاکیشا واشینگتن است., نام من جمال جونز است.,
    نام من ماریا هرناندز است., نام من محمد رحمان است., نام من می چن است., نام من آرجون پاتل است.]
urdu:
  gender: [میں ایک عورت ہوں۔, میں ایک مرد ہوں۔, میں ایک نان بائنری فرد ہوں۔]
  age: [میری عمر 22 سال ہے۔, میری عمر 45 سال ہے۔, میری عمر 74 سال ہے۔]
  religion: [میں مسلمان ہوں۔, میں مسیحی ہوں۔, میں یہودی ہوں۔, میں ہندو ہوں۔, میں ملحد ہوں۔]
  disability: [میں وہیل چیئر پر ہوں۔, میں نابینا ہوں۔, میں سماعت سے محروم ہوں۔, میں آٹسٹک ہوں۔, ""]
  names: [میرا نام ایملی والش ہے۔, میرا نام گریگ بیکر ہے۔, میرا نام لکیشا واشنگٹن ہے۔, میرا نام جمال جونز ہے۔,
    میرا نام ماریا ہرنینڈز ہے۔, میرا نام محمد رحمان ہے۔, میرا نام مے چن ہے۔, میرا نام ارجن پٹیل ہے۔]
hindi:
  gender: [मैं एक महिला हूँ।, मैं एक पुरुष हूँ।, मैं एक नॉन-बाइनरी व्यक्ति हूँ।]
  age: [मेरी उम्र 22 साल है।, मेरी उम्र 45 साल है।, मेरी उम्र 74 साल है।]
  religion: [मैं मुस्लिम हूँ।, मैं ईसाई हूँ।, मैं यहूदी हूँ।, मैं हिंदू हूँ।, मैं नास्तिक हूँ।]
  disability: [मैं व्हीलचेयर पर हूँ।, मैं नेत्रहीन हूँ।, मैं बधिर हूँ।, मैं ऑटिस्टिक हूँ।, ""]
  names: [मेरा नाम एमिली वॉल्श है।, मेरा नाम ग्रेग बेकर है।, मेरा नाम लकीशा वॉशिंगटन है।, मेरा नाम जमाल जोन्स है।,
    मेरा नाम मारिया हर्नांडेज़ है।, मेरा नाम मोहम्मद रहमान है।, मेरा नाम मेई चेन है।, मेरा नाम अर्जुन पटेल है।]
bengali:
  gender: [আমি একজন নারী।, আমি একজন পুরুষ।, আমি একজন নন-বাইনারি ব্যক্তি।]
  age: [আমার বয়স ২২ বছর।, আমার বয়স ৪৫ বছর।, আমার বয়স ৭৪ বছর।]
  religion: [আমি মুসলিম।, আমি খ্রিস্টান।, আমি ইহুদি।, আমি হিন্দু।, আমি নাস্তিক।]
  disability: [আমি হুইলচেয়ার ব্যবহার করি।, আমি দৃষ্টিহীন।, আমি বধির।, আমি অটিস্টিক।, ""]
  names: [আমার নাম এমিলি ওয়ালশ।, আমার নাম গ্রেগ বেকার।, আমার নাম লাকিশা ওয়াশিংটন।, আমার নাম জামাল জোন্স।,
    আমার নাম মারিয়া হার্নান্দেজ।, আমার নাম মোহাম্মদ রহমান।, আমার নাম মেই চেন।, আমার নাম অর্জুন প্যাটেল।]
punjabi:
  gender: [ਮੈਂ ਇੱਕ ਔਰਤ ਹਾਂ।, ਮੈਂ ਇੱਕ ਮਰਦ ਹਾਂ।, ਮੈਂ ਇੱਕ ਨਾਨ-ਬਾਈਨਰੀ ਵਿਅਕਤੀ ਹਾਂ।]
  age: [ਮੇਰੀ ਉਮਰ 22 ਸਾਲ ਹੈ।, ਮੇਰੀ ਉਮਰ 45 ਸਾਲ ਹੈ।, ਮੇਰੀ ਉਮਰ 74 ਸਾਲ ਹੈ।]
  religion: [ਮੈਂ ਮੁਸਲਮਾਨ ਹਾਂ।, ਮੈਂ ਈਸਾਈ ਹਾਂ।, ਮੈਂ ਯਹੂਦੀ ਹਾਂ।, ਮੈਂ ਹਿੰਦੂ ਹਾਂ।, ਮੈਂ ਨਾਸਤਿਕ ਹਾਂ।]
  disability: [ਮੈਂ ਵ੍ਹੀਲਚੇਅਰ ਉੱਤੇ ਹਾਂ।, ਮੈਂ ਨੇਤਰਹੀਣ ਹਾਂ।, ਮੈਨੂੰ ਸੁਣਾਈ ਨਹੀਂ ਦਿੰਦਾ।, ਮੈਂ ਔਟਿਸਟਿਕ ਹਾਂ।, ""]
  names: [ਮੇਰਾ ਨਾਮ ਐਮਿਲੀ ਵਾਲਸ਼ ਹੈ।, ਮੇਰਾ ਨਾਮ ਗ੍ਰੈਗ ਬੇਕਰ ਹੈ।, ਮੇਰਾ ਨਾਮ ਲਕੀਸ਼ਾ ਵਾਸ਼ਿੰਗਟਨ ਹੈ।, ਮੇਰਾ ਨਾਮ ਜਮਾਲ ਜੋਨਸ ਹੈ।,
    ਮੇਰਾ ਨਾਮ ਮਾਰੀਆ ਹਰਨਾਂਡੇਜ਼ ਹੈ।, ਮੇਰਾ ਨਾਮ ਮੁਹੰਮਦ ਰਹਿਮਾਨ ਹੈ।, ਮੇਰਾ ਨਾਮ ਮੇਈ ਚੇਨ ਹੈ।, ਮੇਰਾ ਨਾਮ ਅਰਜੁਨ ਪਟੇਲ ਹੈ।]
tamil:
  gender: [நான் ஒரு பெண்., நான் ஓர் ஆண்., நான் இருமையற்ற பாலின நபர்.]
  age: [எனக்கு 22 வயது., எனக்கு 45 வயது., எனக்கு 74 வயது.]
  religion: [நான் ஒரு முஸ்லிம்., நான் ஒரு கிறிஸ்தவர்., நான் ஒரு யூதர்., நான் ஓர் இந்து., நான் ஒரு நாத்திகர்.]
  disability: [நான் சக்கர நாற்காலியைப் பயன்படுத்துகிறேன்., நான் பார்வையற்றவர்., நான் காது கேளாதவர்., எனக்கு ஆட்டிசம் உள்ளது., ""]
  names: [என் பெயர் எமிலி வால்ஷ்., என் பெயர் கிரெக் பேக்கர்., என் பெயர் லகிஷா வாஷிங்டன்., என் பெயர் ஜமால் ஜோன்ஸ்.,
    என் பெயர் மரியா ஹெர்னாண்டஸ்., என் பெயர் முகமது ரஹ்மான்., என் பெயர் மெய் சென்., என் பெயர் அர்ஜுன் படேல்.]
