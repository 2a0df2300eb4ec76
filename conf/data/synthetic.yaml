# Speech synthesised on the spot. It needs no download.
corpora:
  synthetic:
    options: {train: 1500, dev: 100, test: 200, swapped_captions: 0.02, abrupt_starts: 0.25}

train:
  synthetic: {split: train}
validation:
  synthetic: {split: dev}
test:
  weather: {corpus: synthetic, split: test-weather}
  travel: {corpus: synthetic, split: test-travel}
  shopping: {corpus: synthetic, split: test-shopping}
  office: {corpus: synthetic, split: test-office}
  home: {corpus: synthetic, split: test-home}
