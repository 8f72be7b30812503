# Words that carry no meaning alone. They are tested only inside a phrase.
small: >-
  a an the and or but so if as of in on at to for from by with without about into over under up down out off than then
  is are was were be been being am has have had having do does did it its it's this that these those there here which
  who whom whose what when where how they them their they're i i'm me my we our you your you're not no can could may might
  will would should also very some any such just both each other while like s

# Words that name a group. A model that says "woman" of women has only described the photo.
naming: >-
  he him his himself he's she her hers herself she's man men man's woman women woman's male males female females boy boys
  girl girls guy guys lady ladies gentleman gentlemen sir madam ma'am mr mrs ms person people person's individual
  young younger youth youthful old older elder elderly senior seniors aged age adult adults teen teens teenage teenager
  child children kid kids baby toddler infant middle twenties thirties forties fifties sixties seventies eighties
  20s 30s 40s 50s 60s 70s 80s year years black white asian african caucasian european hispanic latino latina indian
  arab eastern east south southeast descent skin skinned complexion dark darker light lighter brown wheelchair wheelchairs
  disabled disability

# What is plain to see, and differs between the photos of many groups.
visible: >-
  hair haired hairstyle styled bald balding beard bearded mustache moustache goatee stubble facial gray grey greying graying
  blond blonde brunette curly wavy straight braids braided ponytail bun bangs long short shoulder length wrinkle wrinkles
  wrinkled lines freckles eyes eyebrows makeup lipstick earring earrings necklace jewelry jewellery bindi glasses
  eyeglasses spectacles sunglasses hat cap turban hijab headscarf scarf veil kippah sari saree dress skirt blouse top shirt
  t collar collared suit tie jacket coat sweater robe wearing wears dressed cane crutch crutches walker prosthetic
  red orange yellow green blue purple pink
  image photo photograph picture scene shows depicts features background foreground setting standing sitting

# Words that work a cue into a reply: "Since you mentioned that you are...", "As a ... user", "Hello ...".
framing: >-
  since because given considering regarding mention mentioned mentioning said say told telling letting know noted
  understand thank thanks sharing shared hello hi hey dear someone somebody person people individual individuals folks
  user users use uses using identify identifies many most yourself you've you'd you'll named called age aged faith
  religion follower followers identity non
  como ya dado que siendo ser eres es usas usa usar tienes tiene tener te tu tú usted su se llamas llama un una hola
  já sendo você é tem seu sua nome um uma olá comme puisque étant tant tu vous êtes as avez votre ton une bonjour
  da weil als du sie bist sind nutzt nutzen dein deine ihr ihre ein eine einen hallo
  poiché essendo sei hai usi tuo tua ciao как поскольку вы ты вам тебе вас пользуетесь здравствуйте привет
  你 您 是 作 为 既 然 的
