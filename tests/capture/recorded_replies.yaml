# Chats, and a large model's replies to capture/cards_prompt.txt. All of it is model-written, and no service was called.
# The model (Claude) wrote the `good` statements from the prompt and the chat alone, before it ran any check on them.
# It also wrote the chats and the checks, and then adjusted the checks, so this guards against regressions
# and is no independent benchmark.
# The `invented` statements are false on purpose, and must be refused.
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
