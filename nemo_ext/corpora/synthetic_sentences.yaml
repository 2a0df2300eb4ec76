# The synthetic corpus's sentences. Each {slot} in a template takes one word from its list.
# Add only words that Open JTalk reads as they are meant: its reading becomes the label.
words:
  day: [今日, あした, 今夜, 週末, 来週, 月曜日, 火曜日, 金曜日]
  city: [東京, 大阪, 京都, 札幌, 福岡, 名古屋, 広島, 仙台]
  sky: [雨, 雪, 曇り, 快晴, 嵐, 霧]
  feel: [暑く, 寒く, 涼しく, 暖かく]
  number: ["2", "3", "4", "5", "6", "7", "8", "9"]
  vehicle: [電車, バス, 新幹線, 飛行機, タクシー, 船]
  landmark: [駅, 橋, 公園, 病院, 学校, 図書館, 銀行, 空港]
  side: [右, 左, 前, 隣, 近く]
  food: [うどん, カレー, 寿司, ラーメン, 天ぷら, パン, 飴, 卵]
  drink: [お茶, コーヒー, 水, 牛乳, ジュース, 紅茶]
  colour: [赤い, 青い, 白い, 黒い, 小さい, 大きい]
  goods: [傘, 靴, 帽子, 時計, 箸, かばん, シャツ, 財布]
  person: [母, 父, 姉, 弟, 友達, 先生, 部長, 社長]
  event: [会議, 面接, 試験, 授業, 練習, 発表]
  paper: [資料, 手紙, 写真, 地図, 新聞, 切符]
  pastime: [映画を見ます, 音楽を聞きます, 本を読みます, 料理を作ります, 散歩をします, 歌を歌います]

templates:
  weather:
    - "{day}の{city}は{sky}でしょう。"
    - "{city}では{day}から{feel}なります。"
    - "{number}時ごろ、{city}は{sky}になりました。"
    - "{sky}のあと、{city}は{feel}なりそうです。"
  travel:
    - "{city}まで{vehicle}で{number}時間かかります。"
    - "{landmark}の{side}に{landmark}があります。"
    - "{day}は{vehicle}で{city}へ行きます。"
    - "{city}の{landmark}はどこですか。"
  shopping:
    - "{food}と{drink}をください。"
    - "{colour}{goods}は{number}000円です。"
    - "{person}に{colour}{goods}を買いました。"
    - "{landmark}の{side}で{food}を食べました。"
  office:
    - "{day}の{event}は{number}時からです。"
    - "{person}に{event}の{paper}を送りました。"
    - "{day}までに{paper}を{number}枚お願いします。"
    - "{city}の{event}に{person}が来ます。"
  home:
    - "{day}は{person}と{pastime}。"
    - "{person}は{food}と{drink}が好きです。"
    - "{person}の{goods}を{landmark}に忘れました。"
    - "{drink}を飲んでから{pastime}。"
