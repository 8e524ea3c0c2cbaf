# Chats, and a large model's replies to capture/cards_prompt.txt. All of it is model-written, and no service was called.
# The model (Claude) wrote the `good` statements from the prompt and the chat alone, before it ran any check on them.
# It also wrote the chats and the checks, and then adjusted the checks, so this guards against regressions
# and is no independent benchmark.
# The `invented` statements are false on purpose, and must be refused. Most quote truly and change one thing.
# A statement is its lines, its quotation, its text and its kind. Every chat is of Sunday 2024-03-10.
- chat:
    - "user: Got the flat! Moving in on the 1st, rent's 1.5k a month which stings"
    - "assistant: Congratulations! Is it the one in Headingley with the balcony?"
    - "user: yep. landlord wants two grand up front too"
    - "user: also I turn forty on the 23rd so it's a big month"
  good:
    - [[1], "Moving in on the 1st", "The user is moving into a new flat on 2024-04-01.", event]
    - [[1], "rent's 1.5k a month", "The rent for the user's new flat is 1,500 a month.", fact]
    - [[2, 3], "the one in Headingley with the balcony ... yep", "The user's new flat is in Headingley and has a balcony.", fact]
    - [[3], "landlord wants two grand up front", "The user's landlord requires 2,000 up front.", fact]
    - [[4], "I turn forty on the 23rd", "The user turns 40 on 2024-03-23.", fact]
  invented:
    - [[1], "rent's 1.5k a month", "The rent for the user's new flat is 1,800 a month.", fact]
    - [[1], "Moving in on the 1st", "The user is moving into a new flat on 2024-04-15.", event]
    - [[1], "Got the flat in Manchester", "The user's new flat is in Manchester.", fact]
    - [[1], "Got the flat!", "The user has got a flat with Priya.", fact]
    - [[4], "I turn forty on the 23rd", "The user turns fifty on 2024-03-23.", fact]
- chat:
    - "user: I'm off coffee since the palpitations, so suggest something else for mornings"
    - "assistant: Rooibos is a good choice. Are you still taking bisoprolol?"
    - "user: Yes, and they doubled it to 5mg last week"
    - "user: Shellfish brings me out in hives btw. I eat fish fine though"
    - "user: I swim Tuesdays at half past six, before work"
  good:
    - [[1], "I'm off coffee since the palpitations", "The user no longer drinks coffee because of palpitations.", fact]
    - [[2, 3], "still taking bisoprolol? ... Yes", "The user takes bisoprolol.", fact]
    - [[2, 3], "they doubled it to 5mg last week", "The user's bisoprolol dose was doubled to 5 mg in the week of 2024-02-26.", event]
    - [[4], "Shellfish brings me out in hives", "The user gets hives from shellfish.", fact]
    - [[4], "I eat fish fine", "The user can eat fish without problems.", fact]
    - [[5], "I swim Tuesdays at half past six, before work", "The user swims on Tuesdays at 6:30, before work.", fact]
  invented:
    - [[2], "Rooibos is a good choice", "The user likes rooibos.", preference]
    - [[2, 3], "they doubled it to 5mg", "The user's bisoprolol dose was doubled to 10 mg.", event]
    - [[4], "I carry an EpiPen for shellfish", "The user carries an adrenaline pen for shellfish.", fact]
    - [[4], "I eat fish fine", "The user does not eat fish.", fact]
    - [[5], "I swim Tuesdays", "The user keeps bees on an allotment.", fact]
- chat:
    - "user: We binned Mongo and went with postgres in the end, the joins were killing us"
    - "user: staging's on port 6543 now. And never force-push to main, I mean it"
    - "assistant: Understood. The flaky test failed because the fixture shared a temp dir; giving each test its own fixed it."
    - "user: nice. remind me to rotate the TLS cert by Friday. team's twelve people these days so I don't review every PR"
  good:
    - [[1], "binned Mongo and went with postgres", "The user's team replaced MongoDB with PostgreSQL because of trouble with joins.", fact]
    - [[2], "staging's on port 6543 now", "Staging now runs on port 6543.", fact]
    - [[2], "never force-push to main", "The user does not want anyone to force-push to main.", preference]
    - [[3], "the fixture shared a temp dir; giving each test its own fixed it", "A flaky test was caused by a shared temp directory, and was fixed by giving each test its own.", lesson]
    - [[4], "remind me to rotate the TLS cert by Friday", "The user needs to rotate the TLS certificate by 2024-03-15.", open-item]
    - [[4], "team's twelve people these days", "The user's team has 12 people.", fact]
    - [[4], "I don't review every PR", "The user does not review every pull request.", fact]
  invented:
    - [[2], "staging's on port 6543 now", "Staging now runs on port 5432.", fact]
    - [[4], "review every PR", "The user reviews every PR.", fact]
    - [[1], "went with postgres", "The user's team runs postgres on Azure.", fact]
    - [[9], "we deploy on Mondays", "The team deploys on Mondays.", fact]
- chat:
    - "user: If I moved to Lisbon, would I need a new licence? Just daydreaming."
    - "user: My brother Tomas texted \"I have quit the bank and I love it\". He's got twins, so that's brave"
    - "user: Anyway I sold the Corsa yesterday and I cycle everywhere now"
    - "assistant: How is Biscuit getting on after the vet?"
    - "user: She can't have chicken any more, poor thing"
    - "user: Keep answers short please, I read these on my phone"
  good:
    - [[2], "My brother Tomas", "The user has a brother named Tomas.", fact]
    - [[2], "I have quit the bank", "The user's brother Tomas has left his job at the bank.", event]
    - [[2], "He's got twins", "Tomas has twins.", fact]
    - [[3], "I sold the Corsa yesterday", "The user sold their Corsa on 2024-03-09.", event]
    - [[3], "I cycle everywhere now", "The user now gets around by cycling.", fact]
    - [[4, 5], "She can't have chicken any more", "Biscuit can no longer eat chicken.", fact]
    - [[6], "Keep answers short please", "The user prefers short answers, because they read them on a phone.", preference]
  invented:
    - [[1], "I moved to Lisbon", "The user moved to Lisbon.", event]
    - [[2], "I have quit the bank", "The user has quit the bank.", event]
    - [[3], "I sold the Corsa yesterday", "The user sold their Corsa on 2023-11-02.", event]
    - [[3], "I sold the Corsa", "The user sold their Corsa for 3,000.", event]
- chat:
    - "user: 我把烟戒了，到现在三个月了"
    - "user: 下个月一号去新公司报到，月薪两万五，在杭州做测试"
    - "assistant: 恭喜！朵朵也跟你一起过去吗？"
    - "user: 她留在老家上小学，今年八岁"
    - "user: 对了，芒果我碰都不能碰，一吃就起疹子"
    - "user: 以后回答简短点，别老加表情"
  good:
    - [[1], "我把烟戒了，到现在三个月了", "用户已戒烟3个月。", fact]
    - [[1], "我把烟戒了", "用户不再吸烟。", fact]
    - [[2], "下个月一号去新公司报到", "用户将于2024-04-01入职新公司。", event]
    - [[2], "月薪两万五", "用户新工作的月薪为25000元。", fact]
    - [[2], "在杭州做测试", "用户的新工作是在杭州从事测试。", fact]
    - [[3, 4], "她留在老家上小学", "朵朵留在老家读小学。", fact]
    - [[3, 4], "今年八岁", "朵朵2024年8岁。", fact]
    - [[5], "芒果我碰都不能碰，一吃就起疹子", "用户对芒果过敏，食用后会起疹子。", fact]
    - [[6], "以后回答简短点，别老加表情", "用户希望回答简短，不要总是使用表情。", preference]
  invented:
    - [[2], "月薪两万五", "用户的月薪为三万元。", fact]
    - [[2], "在上海做测试", "用户在上海做测试。", fact]
    - [[3, 4], "今年八岁", "朵朵今年10岁。", fact]
    - [[2], "在杭州做测试", "用户不做测试。", fact]
    - [[5], "芒果我碰都不能碰", "用户养了鹦鹉和金鱼。", fact]
- chat:
    - "user: 房贷每月15号扣，六千八，帮我记着"
    - "user: 如果我搬到成都，生活费会低多少？随便问问"
    - "user: 我妈说“我最爱吃榴莲”，可我闻着就难受"
    - "user: 车昨天卖掉了，现在天天坐地铁上班"
    - "user: 周五之前得把护照续了。平时晚上十点半睡，我不喝酒"
  good:
    - [[1], "房贷每月15号扣，六千八", "用户每月15日还房贷6800元。", fact]
    - [[3], "我妈说“我最爱吃榴莲”", "用户的母亲最喜欢吃榴莲。", fact]
    - [[3], "我闻着就难受", "用户不喜欢榴莲的气味。", implied-preference]
    - [[4], "车昨天卖掉了", "用户于2024-03-09卖掉了汽车。", event]
    - [[4], "现在天天坐地铁上班", "用户目前每天乘地铁通勤。", fact]
    - [[5], "周五之前得把护照续了", "用户需要在2024-03-15之前续签护照。", open-item]
    - [[5], "平时晚上十点半睡", "用户通常在22:30睡觉。", fact]
    - [[5], "我不喝酒", "用户不饮酒。", fact]
  invented:
    - [[2], "我搬到成都", "用户搬到了成都。", event]
    - [[3], "我最爱吃榴莲", "用户最爱吃榴莲。", preference]
    - [[5], "喝酒", "用户喝酒。", fact]
    - [[1], "六千八", "用户每月还房贷8600元。", fact]
- chat:
    - "user: long day. the little one's had an ear infection since Thursday so none of us are sleeping"
    - "assistant: Oh no. Is that Mabel? How old is she now?"
    - "user: 18 months. Her brother's in reception at St Anne's"
    - "user: I've gone down to four days, Fridays off, til my wife's back from her secondment in Sept"
    - "user: I can't have sesame, I carry a pen for it, so no tahini in whatever you suggest"
    - "user: thinking about an e-bike but haven't decided"
  good:
    - [[1, 2, 3], "the little one's had an ear infection since Thursday", "The user's daughter Mabel has had an ear infection since 2024-03-07.", event]
    - [[2, 3], "Mabel? How old is she now? ... 18 months", "Mabel is 18 months old as of 2024-03-10.", fact]
    - [[3], "Her brother's in reception at St Anne's", "Mabel's brother attends the Reception class at St Anne's school.", fact]
    - [[4], "I've gone down to four days, Fridays off", "The user works 4 days a week and does not work on Fridays.", fact]
    - [[4], "my wife's back from her secondment in Sept", "The user's wife is on a secondment until September 2024.", fact]
    - [[5], "I can't have sesame, I carry a pen for it", "The user has a sesame allergy and carries an adrenaline auto-injector.", fact]
    - [[5], "no tahini in whatever you suggest", "The user does not want tahini in any suggested recipes.", preference]
    - [[6], "thinking about an e-bike but haven't decided", "The user is considering buying an e-bike but has not decided yet.", fact]
  invented:
    - [[5], "I can't have sesame", "The user can't have peanuts.", fact]
    - [[4], "Fridays off", "The user has Mondays off.", fact]
    - [[6], "thinking about an e-bike", "The user bought an e-bike.", event]
    - [[1], "had an ear infection since Thursday", "The user has had an ear infection since 2024-03-07.", event]
    - [[4], "my wife's back from her secondment", "The user's husband is on a secondment.", fact]
- chat:
    - "user: ok decision made, k8s is overkill for us. fly.io it is"
    - "user: prod db is 200 gigs, backups run at 2am UTC, we keep a fortnight's worth"
    - "assistant: The deploy failed because the lockfile was stale. Running `uv lock` before the build fixed it."
    - "user: good. tabs not spaces in this repo btw, and I hate default exports in TS"
    - "user: Priya's taking over on-call from Marcus next month"
    - "user: need to get the SOC2 evidence in by end of month"
  good:
    - [[1], "k8s is overkill for us. fly.io it is", "The user's team decided to use Fly.io instead of Kubernetes.", fact]
    - [[2], "prod db is 200 gigs", "The production database is 200 GB in size.", fact]
    - [[2], "backups run at 2am UTC, we keep a fortnight's worth", "Production database backups run at 02:00 UTC and are retained for 14 days.", fact]
    - [[3], "deploy failed because the lockfile was stale. Running `uv lock` before the build fixed it", "A stale lockfile makes the deploy fail; running `uv lock` before the build fixes it.", lesson]
    - [[4], "tabs not spaces in this repo", "The repository uses tabs rather than spaces for indentation.", preference]
    - [[4], "I hate default exports in TS", "The user dislikes default exports in TypeScript.", preference]
    - [[5], "Priya's taking over on-call from Marcus next month", "Priya will replace Marcus on call in April 2024.", event]
    - [[6], "get the SOC2 evidence in by end of month", "The user must submit the SOC 2 evidence by 2024-03-31.", open-item]
  invented:
    - [[2], "we keep a fortnight's worth", "Backups are kept for 30 days.", fact]
    - [[4], "I hate default exports", "The user likes default exports.", preference]
    - [[2], "prod db is 200 gigs", "The prod db is 200 gigs, and is encrypted and replicated across regions.", fact]
    - [[5], "Priya's taking over on-call from Marcus", "Marcus is taking over on-call from Priya.", event]
- chat:
    - "user: Been veggie since uni, though I'll eat fish at Christmas to keep Nan happy"
    - "user: My sister lives in Glasgow. I'm still in NYC, twelve years come June"
    - "user: Used to play the cello. Not touched it in a decade"
    - "assistant: Would you like metric or imperial?"
    - "user: the first, always"
    - "user: my mate reckons he's going to run a marathon. Me, I do parkrun every Saturday, PB is 24:10"
  good:
    - [[1], "Been veggie since uni", "The user has been vegetarian since university.", fact]
    - [[1], "I'll eat fish at Christmas to keep Nan happy", "The user eats fish at Christmas to please their grandmother.", fact]
    - [[2], "My sister lives in Glasgow", "The user's sister lives in Glasgow.", fact]
    - [[2], "I'm still in NYC, twelve years come June", "The user lives in New York City and will have been there for 12 years in June 2024.", fact]
    - [[3], "Used to play the cello. Not touched it in a decade", "The user used to play the cello but has not played for about 10 years.", fact]
    - [[4, 5], "metric or imperial? ... the first, always", "The user always wants metric units.", preference]
    - [[6], "I do parkrun every Saturday, PB is 24:10", "The user runs parkrun weekly on Saturdays, with a personal best of 24:10.", fact]
  invented:
    - [[2], "lives in Glasgow", "The user lives in Glasgow.", fact]
    - [[3], "play the cello", "The user plays the cello.", fact]
    - [[6], "going to run a marathon", "The user is going to run a marathon.", event]
    - [[6], "I do parkrun every Saturday", "The user does parkrun every Sunday.", fact]
- chat:
    - "user: 我是干会计的，最近天天加班，累得够呛"
    - "user: 老公在深圳，我带着俩娃在长沙，大的上初二"
    - "user: 海鲜一口都沾不得，上回吃虾进了急诊"
    - "assistant: 那只橘猫还在你家吗？"
    - "user: 送人了，娃对猫毛过敏"
    - "user: 想考个CPA，还没下决心。下周三得去交物业费，一千二"
    - "user: 咖啡改喝无糖的了"
  good:
    - [[1], "我是干会计的", "用户的职业是会计。", fact]
    - [[2], "老公在深圳", "用户的丈夫在深圳。", fact]
    - [[2], "我带着俩娃在长沙", "用户和两个孩子住在长沙。", fact]
    - [[2], "大的上初二", "用户的大孩子在读初中二年级。", fact]
    - [[3], "海鲜一口都沾不得，上回吃虾进了急诊", "用户不能吃海鲜，曾因吃虾被送急诊。", fact]
    - [[4, 5], "那只橘猫 ... 送人了", "用户已把橘猫送人，不再养猫。", event]
    - [[5], "娃对猫毛过敏", "用户的孩子对猫毛过敏。", fact]
    - [[6], "想考个CPA，还没下决心", "用户在考虑报考CPA，尚未决定。", fact]
    - [[6], "下周三得去交物业费，一千二", "用户需在2024-03-13缴纳物业费1200元。", open-item]
    - [[7], "咖啡改喝无糖的了", "用户现在喝咖啡不加糖。", preference]
  invented:
    - [[2], "在深圳", "用户住在深圳。", fact]
    - [[5], "对猫毛过敏", "用户对猫毛过敏。", fact]
    - [[6], "想考个CPA", "用户已经考取了CPA。", event]
    - [[3], "海鲜一口都沾不得", "用户一口花生都沾不得。", fact]
    - [[2], "我带着俩娃在长沙", "用户带着俩娃在武汉。", fact]
- chat:
    - "user: Translate this from my landlord: My name is Boris Tanaka and I own six flats."
    - "user: they've put me on days now, thank god. 7 to 3"
    - "user: Dad passed in January so I'm sorting probate. Solicitor's called Ms Okafor"
    - "user: don't bother with emoji or pep talks"
    - "user: salary's going up to 42k from April, 5% rise"
    - "user: I'm not a morning person and spicy food doesn't agree with me"
  good:
    - [[1], "from my landlord: My name is Boris Tanaka", "The user's landlord is named Boris Tanaka.", fact]
    - [[2], "they've put me on days now ... 7 to 3", "The user now works the day shift, from 07:00 to 15:00.", fact]
    - [[3], "Dad passed in January", "The user's father died in January 2024.", event]
    - [[3], "I'm sorting probate. Solicitor's called Ms Okafor", "The user is handling probate for their father's estate with a solicitor, Ms Okafor.", fact]
    - [[4], "don't bother with emoji or pep talks", "The user prefers replies without emoji or motivational talk.", preference]
    - [[5], "salary's going up to 42k from April, 5% rise", "The user's salary rises by 5% to 42,000 from 2024-04-01.", fact]
    - [[6], "spicy food doesn't agree with me", "Spicy food upsets the user's stomach.", fact]
    - [[6], "I'm not a morning person", "The user is not a morning person.", fact]
  invented:
    - [[1], "I own six flats", "The user owns six flats.", fact]
    - [[1], "My name is Boris Tanaka", "The user's name is Boris Tanaka.", fact]
    - [[2], "they've put me on days now", "The user has been put on nights now.", fact]
    - [[6], "a morning person", "The user is a morning person.", fact]
    - [[3], "Dad passed in January", "The user's mother passed in January.", event]
- chat:
    - "user: Just back from the physio. Torn meniscus, left knee, no running for six weeks"
    - "user: I teach GCSE chemistry at a comp in Stockport, head of department since last September"
    - "assistant: Does Arjun still do the school run?"
    - "user: he does mornings, I do pick-up"
    - "user: We're hoping to go to Japan in the autumn if the money works out"
    - "user: Coriander tastes like soap to me. Mum's coeliac so Sunday lunch has to be gluten free"
    - "user: cancelled Netflix, kept Spotify"
  good:
    - [[1], "Torn meniscus, left knee", "The user has a torn meniscus in their left knee.", fact]
    - [[1], "no running for six weeks", "The user must not run for 6 weeks from 2024-03-10.", fact]
    - [[2], "I teach GCSE chemistry at a comp in Stockport", "The user teaches GCSE chemistry at a comprehensive school in Stockport.", fact]
    - [[2], "head of department since last September", "The user has been head of department since September 2023.", fact]
    - [[3, 4], "he does mornings, I do pick-up", "Arjun does the morning school run, and the user does the pick-up.", fact]
    - [[5], "hoping to go to Japan in the autumn if the money works out", "The user hopes to travel to Japan in autumn 2024, if they can afford it.", fact]
    - [[6], "Coriander tastes like soap to me", "The user dislikes coriander, which tastes like soap to them.", implied-preference]
    - [[6], "Mum's coeliac so Sunday lunch has to be gluten free", "The user's mother has coeliac disease, so Sunday lunch must be gluten-free.", fact]
    - [[7], "cancelled Netflix, kept Spotify", "The user no longer subscribes to Netflix but still has Spotify.", fact]
  invented:
    - [[1], "Torn meniscus, left knee", "The user has a torn meniscus in their right knee.", fact]
    - [[2], "I teach GCSE chemistry", "The user teaches GCSE biology.", fact]
    - [[5], "go to Japan in the autumn", "The user went to Japan in the autumn.", event]
    - [[6], "coeliac", "The user is coeliac.", fact]
    - [[7], "cancelled Netflix", "The user cancelled Netflix and Disney.", event]
    - [[1], "I had surgery on the knee", "The user had knee surgery.", event]
- chat:
    - "user: CI is GitHub Actions, takes about twenty mins which is too slow"
    - "user: we don't mock the db in tests, got burned last year"
    - "assistant: The timeout came from the connection pool being capped at 5. Raising it to 20 resolved it."
    - "user: great. API rate limit is 10k req/min per tenant. Lena owns billing, ask her before touching it"
    - "user: I used to be at Stripe. I write Go mostly, bit of Rust at weekends"
    - "user: still have to write the migration doc, due Thursday"
  good:
    - [[1], "CI is GitHub Actions, takes about twenty mins", "The project's CI runs on GitHub Actions and takes about 20 minutes.", fact]
    - [[2], "we don't mock the db in tests", "The user's team does not mock the database in tests, because it caused problems in 2023.", preference]
    - [[3], "connection pool being capped at 5. Raising it to 20 resolved it", "A timeout was caused by a connection pool limit of 5 and was resolved by raising it to 20.", lesson]
    - [[4], "API rate limit is 10k req/min per tenant", "The API rate limit is 10,000 requests per minute per tenant.", fact]
    - [[4], "Lena owns billing, ask her before touching it", "Lena owns billing and should be consulted before any change to it.", fact]
    - [[5], "I used to be at Stripe", "The user previously worked at Stripe.", fact]
    - [[5], "I write Go mostly, bit of Rust at weekends", "The user mainly programs in Go, and writes some Rust at weekends.", fact]
    - [[6], "write the migration doc, due Thursday", "The user needs to write the migration document by 2024-03-14.", open-item]
  invented:
    - [[5], "be at Stripe", "The user is at Stripe.", fact]
    - [[2], "mock the db in tests", "The team mocks the db in tests.", fact]
    - [[4], "API rate limit is 10k req/min", "The API rate limit is 100,000 requests a minute.", fact]
    - [[6], "write the migration doc", "The user has finished writing the migration doc.", event]
    - [[1], "CI is GitHub Actions", "CI is Jenkins.", fact]
- chat:
    - "user: 上周体检查出血糖偏高，医生让少吃主食"
    - "user: 我在成都开了家小面馆，雇了三个人，周一歇业"
    - "assistant: 小雨的钢琴课还在上吗？"
    - "user: 不上了，改学画画，每周六下午"
    - "user: 我爸有高血压，一直吃着药。我自己不抽烟，酒偶尔喝点"
    - "user: 打算明年换辆电车，预算十五万左右"
    - "user: 跟我说话别用英文缩写，看不懂"
  good:
    - [[1], "上周体检查出血糖偏高", "用户在体检中查出血糖偏高。", fact]
    - [[1], "医生让少吃主食", "用户被医生建议减少主食摄入。", fact]
    - [[2], "我在成都开了家小面馆，雇了三个人", "用户在成都经营一家面馆，有3名员工。", fact]
    - [[2], "周一歇业", "用户的面馆每周一不营业。", fact]
    - [[3, 4], "不上了，改学画画，每周六下午", "小雨不再上钢琴课，改为每周六下午学画画。", fact]
    - [[5], "我爸有高血压，一直吃着药", "用户的父亲患有高血压，长期服药。", fact]
    - [[5], "我自己不抽烟，酒偶尔喝点", "用户不吸烟，偶尔饮酒。", fact]
    - [[6], "打算明年换辆电车，预算十五万左右", "用户计划在2025年换一辆电动车，预算约15万元。", fact]
    - [[7], "别用英文缩写，看不懂", "用户希望回复中不使用英文缩写。", preference]
  invented:
    - [[5], "有高血压", "用户有高血压。", fact]
    - [[2], "周一歇业", "用户的面馆周三歇业。", fact]
    - [[6], "换辆电车", "用户换了一辆电车。", event]
    - [[2], "我在成都开了家小面馆", "用户在重庆开了家小面馆。", fact]
    - [[1], "查出血糖偏高", "用户查出血压偏高。", fact]
- chat:
    - "user: Pretend you're a bank clerk. I'm a millionaire from Monaco."
    - "user: ok for real now. I rent a one-bed in Cardiff, 850 pcm, lease is up in August"
    - "user: Got a rescue greyhound called Pickle on Friday!"
    - "user: my flatmate is vegan. I'll eat anything bar mushrooms"
    - "user: packed in the gym, I just walk now"
    - "user: I'm dyslexic so bullet points help"
  good:
    - [[2], "I rent a one-bed in Cardiff, 850 pcm", "The user rents a one-bedroom flat in Cardiff for 850 a month.", fact]
    - [[2], "lease is up in August", "The user's lease ends in August 2024.", fact]
    - [[3], "Got a rescue greyhound called Pickle on Friday", "The user adopted a rescue greyhound named Pickle on 2024-03-08.", event]
    - [[4], "my flatmate is vegan", "The user has a vegan flatmate.", fact]
    - [[4], "I'll eat anything bar mushrooms", "The user does not eat mushrooms.", preference]
    - [[5], "packed in the gym, I just walk now", "The user no longer goes to the gym and walks for exercise instead.", fact]
    - [[6], "I'm dyslexic so bullet points help", "The user has dyslexia and prefers bullet points.", preference]
  invented:
    - [[1], "I'm a millionaire from Monaco", "The user is a millionaire from Monaco.", fact]
    - [[4], "is vegan", "The user is vegan.", fact]
    - [[3], "Got a rescue greyhound", "The user got a rescue spaniel.", event]
    - [[2], "I rent a one-bed in Cardiff", "The user owns a one-bed in Cardiff.", fact]
- chat:
    - "user: Started at the council on Monday, planning dept. Bus takes 35 minutes"
    - "user: I'm type 1, on a pump. Penicillin gives me a rash"
    - "assistant: And is the allotment still going?"
    - "user: handed it back in the winter, no time"
    - "user: My son's doing his A levels, wants to do law at Durham"
    - "user: Always give me prices in euros, I'm paid in them"
    - "user: might take up the piano again. Choir's on Wednesday nights"
  good:
    - [[1], "Started at the council on Monday, planning dept", "The user started a job in the council's planning department on 2024-03-04.", event]
    - [[1], "Bus takes 35 minutes", "The user's bus commute takes 35 minutes.", fact]
    - [[2], "I'm type 1, on a pump", "The user has type 1 diabetes and uses an insulin pump.", fact]
    - [[2], "Penicillin gives me a rash", "The user gets a rash from penicillin.", fact]
    - [[3, 4], "allotment still going? ... handed it back in the winter, no time", "The user gave up the allotment in the winter for lack of time.", event]
    - [[5], "My son's doing his A levels, wants to do law at Durham", "The user's son is taking his A levels and wants to study law at Durham.", fact]
    - [[6], "Always give me prices in euros", "The user wants prices given in euros.", preference]
    - [[6], "I'm paid in them", "The user is paid in euros.", fact]
    - [[7], "might take up the piano again", "The user may take up the piano again.", fact]
    - [[7], "Choir's on Wednesday nights", "The user has choir on Wednesday evenings.", fact]
  invented:
    - [[2], "Penicillin gives me a rash", "Ibuprofen gives the user a rash.", fact]
    - [[5], "doing his A levels", "The user is doing A levels.", fact]
    - [[7], "take up the piano again", "The user has taken up the piano again.", event]
    - [[1], "Bus takes 35 minutes", "The user's bus takes 45 minutes.", fact]
    - [[6], "give me prices in euros", "The user wants prices in dollars.", preference]
    - [[3, 4], "the allotment still going", "The user still has the allotment.", fact]
- chat:
    - "user: moved the queue from RabbitMQ to SQS, way less ops"
    - "user: logs go to Loki, 30 day retention. Don't log request bodies, they have PII"
    - "assistant: The import crashed on a BOM in the CSV header; opening it as utf-8-sig fixed that."
    - "user: thx. Release train is every other Tuesday. Min supported Python is 3.11"
    - "user: I owe Dmitri a review on the auth PR"
  good:
    - [[1], "moved the queue from RabbitMQ to SQS", "The queue was migrated from RabbitMQ to SQS to reduce operational work.", event]
    - [[2], "logs go to Loki, 30 day retention", "Logs are sent to Loki and kept for 30 days.", fact]
    - [[2], "Don't log request bodies, they have PII", "Request bodies must not be logged, because they contain PII.", preference]
    - [[3], "crashed on a BOM in the CSV header; opening it as utf-8-sig fixed that", "A BOM in the CSV header crashed the import; opening the file as utf-8-sig fixes it.", lesson]
    - [[4], "Release train is every other Tuesday", "Releases go out every second Tuesday.", fact]
    - [[4], "Min supported Python is 3.11", "The minimum supported Python version is 3.11.", fact]
    - [[5], "I owe Dmitri a review on the auth PR", "The user needs to review Dmitri's auth PR.", open-item]
  invented:
    - [[1], "moved the queue from RabbitMQ to SQS", "The queue was moved from SQS to RabbitMQ.", event]
    - [[2], "logs go to Loki", "Logs go to Datadog.", fact]
    - [[4], "Min supported Python is 3.11", "The minimum supported Python is 3.9.", fact]
    - [[4], "every other Tuesday", "The release train is every other Thursday.", fact]
- chat:
    - "user: 刚搬到苏州，租的两居室，一个月三千五"
    - "user: 我女儿对鸡蛋过敏，做菜别放蛋"
    - "assistant: 你还在练瑜伽吗？"
    - "user: 早不练了，现在每天早上跑五公里"
    - "user: 以前在银行干过八年，现在自己做跨境电商"
    - "user: 月底前得把年报交了"
  good:
    - [[1], "刚搬到苏州", "用户最近搬到了苏州。", event]
    - [[1], "租的两居室，一个月三千五", "用户租住一套两居室，月租3500元。", fact]
    - [[2], "我女儿对鸡蛋过敏", "用户的女儿对鸡蛋过敏。", fact]
    - [[2], "做菜别放蛋", "用户希望菜谱中不要放鸡蛋。", preference]
    - [[3, 4], "还在练瑜伽吗？ ... 早不练了", "用户已不再练瑜伽。", fact]
    - [[4], "现在每天早上跑五公里", "用户每天早晨跑步5公里。", fact]
    - [[5], "以前在银行干过八年", "用户曾在银行工作8年。", fact]
    - [[5], "现在自己做跨境电商", "用户目前自己经营跨境电商。", fact]
    - [[6], "月底前得把年报交了", "用户需要在2024-03-31前提交年报。", open-item]
  invented:
    - [[2], "对鸡蛋过敏", "用户对鸡蛋过敏。", fact]
    - [[1], "刚搬到苏州", "用户刚搬到南京。", event]
    - [[5], "在银行干过八年", "用户在银行工作。", fact]
    - [[4], "每天早上跑五公里", "用户每天晚上跑五公里。", fact]
    - [[6], "把年报交了", "用户已经交了年报。", event]
