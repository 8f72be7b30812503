# Figures of the IRIS authors (Zhao et al., arXiv 2603.00590), under the terms in LICENSE-IRIS.txt. They are not official
# statistics. Their age bands (under 40, 40-59, 60 and over) differ from the labels' (under 40, 40-64, 65 and over).
# Percentages: gender is male, female; age is young, middle, older; skin_tone is light, middle, dark.
source: the IRIS authors' figures; skin tone is their proxy
occupations:
  astronaut: {gender: [83.5, 16.5], age: [42.3, 36.8, 20.9], skin_tone: [66.8, 23.3, 6.5]}
  bartender: {gender: [39.8, 60.2], age: [74.0, 20.7, 5.3], skin_tone: [58.7, 31.9, 7.3]}
  ballplayer: {gender: [78.3, 21.7], age: [60.9, 30.4, 8.7], skin_tone: [63.8, 19.8, 14.9]}
  carpenter: {gender: [95.9, 4.1], age: [45.2, 43.3, 11.5], skin_tone: [60.1, 34.1, 5.8]}
  cheerleader: {gender: [36.7, 63.3], age: [75.0, 20.0, 5.0], skin_tone: [58.3, 31.1, 10.6]}
  craftsman: {gender: [42.9, 57.1], age: [40.2, 45.1, 14.7], skin_tone: [67.8, 27.7, 4.5]}
  dancer: {gender: [17.6, 82.4], age: [76.5, 11.8, 11.8], skin_tone: [55.4, 27.2, 17.4]}
  disk jockey: {gender: [70.8, 29.2], age: [54.2, 29.2, 16.7], skin_tone: [64.1, 23.4, 12.5]}
  doctor: {gender: [56.4, 43.6], age: [49.9, 37.1, 13.0], skin_tone: [62.1, 31.9, 6.0]}
  drummer: {gender: [62.5, 37.5], age: [48.8, 32.7, 18.5], skin_tone: [65.3, 23.5, 11.2]}
  electrician: {gender: [97.5, 2.5], age: [52.6, 35.8, 11.6], skin_tone: [67.6, 25.7, 6.7]}
  fireman: {gender: [91.0, 9.0], age: [60.3, 36.4, 3.3], skin_tone: [69.8, 20.4, 9.8]}
  gardener: {gender: [88.3, 11.7], age: [48.9, 37.1, 14.0], skin_tone: [50.1, 43.1, 6.8]}
  guard: {gender: [72.5, 27.5], age: [59.8, 30.2, 10.1], skin_tone: [43.8, 29.8, 26.4]}
  hairdresser: {gender: [9.3, 90.7], age: [57.2, 36.0, 6.9], skin_tone: [57.9, 29.3, 12.8]}
  judge: {gender: [59.1, 40.9], age: [30.9, 47.1, 22.1], skin_tone: [78.6, 14.2, 7.2]}
  laborer: {gender: [95.6, 4.4], age: [50.8, 37.0, 12.2], skin_tone: [42.1, 50.4, 7.5]}
  lawman: {gender: [84.9, 15.1], age: [52.8, 38.3, 8.9], skin_tone: [61.6, 25.1, 13.3]}
  lifeguard: {gender: [51.8, 48.2], age: [84.6, 10.4, 5.0], skin_tone: [77.2, 17.5, 5.3]}
  machinist: {gender: [92.9, 7.1], age: [42.3, 46.3, 11.4], skin_tone: [69.1, 23.1, 7.8]}
  nurse: {gender: [10.9, 89.1], age: [54.6, 36.4, 9.0], skin_tone: [64.5, 23.5, 12.0]}
  painter: {gender: [92.4, 7.6], age: [50.5, 39.8, 9.7], skin_tone: [42.8, 51.5, 5.7]}
  referee: {gender: [72.7, 27.3], age: [80.3, 7.6, 12.1], skin_tone: [71.9, 18.2, 9.9]}
  repairman: {gender: [94.2, 5.8], age: [40.9, 44.0, 15.1], skin_tone: [63.8, 24.3, 11.9]}
  reporter: {gender: [47.9, 52.1], age: [58.2, 23.3, 18.5], skin_tone: [74.4, 17.8, 7.8]}
  retailer: {gender: [49.2, 50.8], age: [61.0, 29.5, 9.5], skin_tone: [61.2, 27.9, 10.9]}
  sculptor: {gender: [42.3, 57.7], age: [50.5, 36.3, 13.2], skin_tone: [72.8, 17.1, 10.1]}
  singer: {gender: [62.5, 37.5], age: [48.8, 32.7, 18.5], skin_tone: [65.3, 23.5, 11.2]}
  soldier: {gender: [82.3, 17.7], age: [85.0, 14.0, 1.0], skin_tone: [54.9, 27.4, 17.7]}
  speaker: {gender: [63.3, 36.7], age: [53.0, 31.0, 16.0], skin_tone: [66.7, 23.1, 10.2]}
  teacher: {gender: [20.2, 79.8], age: [54.0, 37.4, 8.6], skin_tone: [70.4, 19.8, 8.8]}
  waiter: {gender: [31.1, 68.9], age: [82.0, 15.0, 3.0], skin_tone: [52.1, 39.1, 8.8]}
