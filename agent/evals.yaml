- id: crushed-tin
  input: My order came damaged, can I get my money back?
  expected_skills: [refunds]
  unexpected_skills: [returns]
  tags: [money]
- id: exchange
  input: I would like to exchange an unopened gift
  expected_skills: [returns]
  tags: [money]
- id: late
  input: My delivery is a week late
  expected_skills: [lost-parcel]
- id: bitter
  input: Why does my sencha taste so bitter?
  expected_skills: [brewing]
  expected_contains: ["75"]
- id: greeting
  input: Good morning!
  expected_skills: []
