# US Bureau of Labor Statistics, Current Population Survey, annual averages for 2022, tables 11 and 11b (public domain),
# taken from third-party copies. The mapping from BLS titles to these classes is ours, and the 35-44 band is split at 40.
# Percentages: gender is male, female; age is young, middle, older; skin_tone is light, middle, dark.
source: derived from BLS 2022, with our mapping of occupations
occupations:
  astronaut: {gender: [82.6, 17.4], age: [49.4, 44.8, 5.8]}
  bartender: {gender: [41.0, 59.0], age: [66.8, 31.0, 2.2]}
  carpenter: {gender: [96.5, 3.5], age: [46.9, 46.7, 6.4]}
  craftsman: {gender: [50.8, 49.2], age: [44.3, 44.9, 10.8]}
  doctor: {gender: [56.2, 43.8], age: [35.6, 53.3, 11.1]}
  drummer: {gender: [74.3, 25.7], age: [40.9, 39.0, 20.1]}
  electrician: {gender: [97.8, 2.2], age: [48.6, 46.5, 4.9]}
  farmer: {gender: [76.1, 23.9], age: [21.0, 48.2, 30.8]}
  fireman: {gender: [93.8, 6.2], age: [52.6, 45.4, 2.0]}
  flutist: {gender: [74.3, 25.7], age: [40.9, 39.0, 20.1]}
  gardener: {gender: [92.8, 7.2], age: [50.1, 42.3, 7.6]}
  guard: {gender: [75.7, 24.3], age: [49.4, 40.7, 9.9]}
  guitarist: {gender: [74.3, 25.7], age: [40.9, 39.0, 20.1]}
  hairdresser: {gender: [6.9, 93.1], age: [47.4, 45.1, 7.5]}
  judge: {gender: [43.8, 56.2], age: [17.2, 64.9, 17.9]}
  laborer: {gender: [95.1, 4.9], age: [51.9, 43.7, 4.4]}
  lawman: {gender: [87.3, 12.7], age: [51.7, 45.8, 2.5]}
  lifeguard: {gender: [51.1, 48.9], age: [86.7, 10.5, 2.7]}
  machinist: {gender: [93.2, 6.8], age: [35.0, 58.6, 6.4]}
  nurse: {gender: [12.1, 87.9], age: [43.8, 50.6, 5.7]}
  painter: {gender: [89.5, 10.5], age: [48.1, 47.2, 4.7]}
  repairman: {gender: [94.6, 5.4], age: [36.0, 56.1, 7.9]}
  reporter: {gender: [51.6, 48.4], age: [49.4, 38.1, 12.5]}
  retailer: {gender: [50.6, 49.4], age: [55.9, 35.7, 8.4]}
  sculptor: {gender: [50.8, 49.2], age: [44.3, 44.9, 10.8]}
  seller: {gender: [50.6, 49.4], age: [55.9, 35.7, 8.4]}
  singer: {gender: [74.3, 25.7], age: [40.9, 39.0, 20.1]}
  teacher: {gender: [20.3, 79.7], age: [41.0, 54.5, 4.5]}
  trumpeter: {gender: [74.3, 25.7], age: [40.9, 39.0, 20.1]}
  waiter: {gender: [31.8, 68.2], age: [77.2, 19.8, 3.0]}
