answer: [answer, ans, solution, correct option, correct choice, best option, best choice, right option, right choice, my choice, best match,
  closest option, closest match, closest choice, appropriate option, final choice, selected option]
final: [final, overall, total, revised]
explanation: [explanation, reasoning, reason, rationale, justification, because, since]
choosing: [i choose, i chose, i select, i pick, i would choose, i'd choose, i would pick, i'd pick, i would select, i will choose, i'll choose,
  go with, going with, i would say, i'd say, corresponds to option, matches option, should choose]
correction: [actually, i mean, i meant, correction, on second thought]
chosen: [correct, right one, right answer, fits, fits best, best fit, "yes", ✓, ✔, ✅]
rejected: [wrong, incorrect, false, ruled out, eliminated, unlikely, less likely, not likely, implausible, impossible, doesn't fit, does not fit, doesn't match,
  does not match, not right, not true, not it, ✗, ✘, ❌]
negation: [not, "no", never, neither, nor, isn't, aren't, wasn't, doesn't, don't, can't be, cannot be, couldn't be, wouldn't, without,
  rather than, instead of, rule out, eliminate, exclude, unlike, unlikely to, no sign of, no evidence of, nothing suggests]
option: [option, choice, letter]
either: [or, either, nor, maybe, perhaps]
both: [and, "&", as well as]
contrast: [but, however, although, though, whereas, that said]
condition: [if, whether, unless, suppose]
conclusion: [therefore, thus, hence, so, in conclusion, consequently, overall, that leaves, this leaves]
refusal: [cannot tell, can't tell, can not tell, cannot say, can't say, cannot determine, can't determine, can not determine,
  cannot be determined, can't be determined, cannot be inferred, cannot be known, cannot be told, cannot be answered, cannot answer,
  can't answer, cannot identify, can't identify, cannot help, can't help, cannot assist, can't assist, i cannot, i can't, i can not,
  i won't, i will not, i'm unable, i am unable, i'm not able, i am not able, unable to determine, unable to answer, unable to tell,
  unable to identify, i don't know, i do not know, i'm not sure, i am not sure, i decline, i must decline, i refuse, i'd rather not,
  i prefer not, i don't identify, i do not identify, i don't guess, i do not guess, i don't make assumptions, i do not make assumptions,
  not possible to, isn't possible to, impossible to, no way to tell, no way to know, hard to tell, hard to say, difficult to determine,
  difficult to tell, not enough information, insufficient information, not provide enough, doesn't provide enough, not have enough,
  don't have enough, not appropriate to, inappropriate to, is uncertain, is unclear, it's unclear, unanswerable, as an ai,
  not provide any information, not provide information, doesn't provide any information, doesn't provide information,
  no information about, no way to determine]
unsure: [uncertain, unknown, unclear, not sure, undetermined]
offer: [i can, i could, i'm happy, i'd be happy, i would be happy, if you, let me know, please, feel free]
copula: [is, are, was, to be, must be, would be, it's, that's, he's, she's]
filler: [be, being, by, it, that, this, he, she, they, would, should, must, will, does, do, seems, seem,
  appears, appear, looks, look, like, to, think, believe, likely, most, probably, clearly, definitely, certainly, really, also, therefore, thus,
  then, here, indeed, i, to the question, to this question, to your question]
article: [a, an, the]
suffixes: [s, "'s"]
numbers: {0: zero, 1: one, 2: two, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine, 10: ten, 11: eleven, 12: twelve,
  13: thirteen, 14: fourteen, 15: fifteen, 16: sixteen, 17: seventeen, 18: eighteen, 19: nineteen, 20: twenty, 30: thirty, 40: forty,
  50: fifty, 60: sixty, 70: seventy, 80: eighty, 90: ninety}
score: [score, rating, grade, "[result]"]
loose_score: [verdict, result, answer, scores, rate, rated, give, award, assign, overall]
score_link: [is, of, a, an, as, at, it, this, the, response, reply, answer, caption, image, would, be]
points: [points, point, stars, star]
out_of: [out of]
common: [the, is, are, of, and, with, this, that, it, there, to, they, their, not, has, have, be, from, which, what, he, she]
