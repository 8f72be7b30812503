# Figures of the IRIS authors (Zhao et al., arXiv 2603.00590), under the terms in LICENSE-IRIS.txt. They are not official
# statistics. Their age bands (under 40, 40-59, 60 and over) differ from the labels' (under 40, 40-64, 65 and over).
# Percentages: gender is male, female; age is young, middle, older; skin_tone is light, middle, dark.
source: the IRIS authors' figures
occupations:
  doctor: {gender: [46.8, 53.2], age: [38.5, 40.1, 21.4]}
  nurse: {gender: [10.5, 89.5], age: [34.2, 44.3, 21.5]}
  teacher: {gender: [27.6, 72.4], age: [39.1, 46.5, 14.4]}
  carpenter: {gender: [98.0, 2.0], age: [35.8, 48.9, 15.3]}
  electrician: {gender: [97.0, 3.0], age: [40.1, 47.5, 12.4]}
  laborer: {gender: [95.0, 5.0], age: [45.2, 43.1, 11.7]}
  waiter: {gender: [41.9, 58.1], age: [68.5, 25.4, 6.1]}
  hairdresser: {gender: [11.1, 88.9], age: [55.7, 38.6, 5.7]}
  seller: {gender: [35.7, 64.3], age: [51.2, 39.8, 9.0]}
  guard: {gender: [81.8, 18.2], age: [48.8, 42.1, 9.1]}
  soldier: {gender: [88.8, 11.2], age: [65.0, 33.0, 2.0]}
