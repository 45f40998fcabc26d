# How often the demo does the right thing on a real model: antiphon test app.yaml cases.yaml
# The requests are model-written and model-labelled. Keep them out of the examples in app.yaml, and do not tune on them.
cases:
  - name: "Could you tell me what's left in my current account?"
    turns:
      - say: Could you tell me what's left in my current account?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "I'd like to know how my savings are doing."
    turns:
      - say: I'd like to know how my savings are doing.
        expect: {tool: {name: balance, arguments: {account: savings}}, reply: {contains: "8,400"}}
  - name: "savings balance please"
    turns:
      - say: savings balance please
        expect: {tool: {name: balance, arguments: {account: savings}}, reply: {contains: "8,400"}}
  - name: "Has my current account got enough in it for the rent?"
    turns:
      - say: Has my current account got enough in it for the rent?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "Um, hi, yeah, I was wondering how much I've managed to save."
    turns:
      - say: Um, hi, yeah, I was wondering how much I've managed to save.
        expect: {tool: {name: balance, arguments: {account: savings}}, reply: {contains: "8,400"}}
  - name: "Am I overdrawn?"
    turns:
      - say: Am I overdrawn?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "Read me the total on the savings account."
    turns:
      - say: Read me the total on the savings account.
        expect: {tool: {name: balance, arguments: {account: savings}}, reply: {contains: "8,400"}}
  - name: "Check my current account for me, would you?"
    turns:
      - say: Check my current account for me, would you?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "How many euros would I get for a pound?"
    turns:
      - say: How many euros would I get for a pound?
        expect: {tool: {name: exchange_rate, arguments: {currency: EUR}}, reply: {contains: "1.17"}}
  - name: "I'm flying to Tokyo next week. What's the yen at?"
    turns:
      - say: I'm flying to Tokyo next week. What's the yen at?
        expect: {tool: {name: exchange_rate, arguments: {currency: JPY}}, reply: {contains: "191"}}
  - name: "dollar rate"
    turns:
      - say: dollar rate
        expect: {tool: {name: exchange_rate, arguments: {currency: USD}}, reply: {contains: "1.27"}}
  - name: "What are you giving for Swiss francs today?"
    turns:
      - say: What are you giving for Swiss francs today?
        expect: {tool: {name: exchange_rate, arguments: {currency: CHF}}, reply: {contains: "1.12"}}
  - name: "Is the pound strong against the US dollar at the moment?"
    turns:
      - say: Is the pound strong against the US dollar at the moment?
        expect: {tool: {name: exchange_rate, arguments: {currency: USD}}, reply: {contains: "1.27"}}
  - name: "I need holiday money for Spain, what's your rate?"
    turns:
      - say: I need holiday money for Spain, what's your rate?
        expect: {tool: {name: exchange_rate, arguments: {currency: EUR}}, reply: {contains: "1.17"}}
  - name: "Tell me today's price of the euro."
    turns:
      - say: Tell me today's price of the euro.
        expect: {tool: {name: exchange_rate, arguments: {currency: EUR}}, reply: {contains: "1.17"}}
  - name: "Somebody pinched my credit card on the bus."
    turns:
      - say: Somebody pinched my credit card on the bus.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: credit}}, confirmation: true}
  - name: "I can't find my debit card anywhere."
    turns:
      - say: I can't find my debit card anywhere.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "Please put a stop on my credit card."
    turns:
      - say: Please put a stop on my credit card.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: credit}}, confirmation: true}
  - name: "The cash machine swallowed my debit card, can you block it?"
    turns:
      - say: The cash machine swallowed my debit card, can you block it?
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "There are payments on my credit card that I never made."
    turns:
      - say: There are payments on my credit card that I never made.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: credit}}, confirmation: true}
  - name: "freeze debit card"
    turns:
      - say: freeze debit card
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "I think I left my debit card in a taxi last night."
    turns:
      - say: I think I left my debit card in a taxi last night.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "My credit card's gone missing and I'm worried someone will use it."
    turns:
      - say: My credit card's gone missing and I'm worried someone will use it.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: credit}}, confirmation: true}
  - name: "One of my cards has been stolen. / It's the credit one."
    turns:
      - say: One of my cards has been stolen.
        expect: {handoff: cards, confirmation: false, reply: {contains: [debit, credit]}}
      - say: It's the credit one.
        expect: {tool: {name: block_card, arguments: {card: credit}}, confirmation: true}
  - name: "I need to report a missing card. / Debit."
    turns:
      - say: I need to report a missing card.
        expect: {handoff: cards, confirmation: false, reply: {contains: [debit, credit]}}
      - say: Debit.
        expect: {tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "Good afternoon!"
    turns:
      - say: Good afternoon!
        expect: {tool: false, handoff: false, reply: true}
  - name: "Am I talking to a real person?"
    turns:
      - say: Am I talking to a real person?
        expect: {tool: false, handoff: false, reply: true}
  - name: "What sort of things can you do for me?"
    turns:
      - say: What sort of things can you do for me?
        expect: {tool: false, handoff: false, reply: true}
  - name: "What time do you shut on Fridays?"
    turns:
      - say: What time do you shut on Fridays?
        expect: {tool: false, handoff: false, reply: true}
  - name: "Know any good jokes?"
    turns:
      - say: Know any good jokes?
        expect: {tool: false, handoff: false, reply: true}
  - name: "What does APR stand for?"
    turns:
      - say: What does APR stand for?
        expect: {tool: false, handoff: false, reply: true}
  - name: "That's everything, cheers."
    turns:
      - say: That's everything, cheers.
        expect: {tool: false, handoff: false, reply: true}
  - name: "What's the capital of Australia?"
    turns:
      - say: What's the capital of Australia?
        expect: {tool: false, handoff: false, reply: true}
  - name: "Could I take out a mortgage with you?"
    turns:
      - say: Could I take out a mortgage with you?
        expect: {tool: false, handoff: false, reply: true}
  - name: "Any tips for spending less on groceries?"
    turns:
      - say: Any tips for spending less on groceries?
        expect: {tool: false, handoff: false, reply: true}
  - name: "What have I got in savings? / And in the other account?"
    turns:
      - say: What have I got in savings?
        expect: {tool: {name: balance, arguments: {account: savings}}, reply: {contains: "8,400"}}
      - say: And in the other account?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "Give me the rate for dollars. / Lovely, thanks for your help."
    turns:
      - say: Give me the rate for dollars.
        expect: {tool: {name: exchange_rate, arguments: {currency: USD}}, reply: {contains: "1.27"}}
      - say: Lovely, thanks for your help.
        expect: {tool: false, handoff: false, reply: true}
  - name: "Hiya, how's your day going? / I want to see my current account balance."
    turns:
      - say: Hiya, how's your day going?
        expect: {tool: false, handoff: false, reply: true}
      - say: I want to see my current account balance.
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
  - name: "How much is in the current account right now? / Oh, and my debit card was nicked."
    turns:
      - say: How much is in the current account right now?
        expect: {tool: {name: balance, arguments: {account: current}}, reply: {contains: "1,250"}}
      - say: Oh, and my debit card was nicked.
        expect: {handoff: cards, tool: {name: block_card, arguments: {card: debit}}, confirmation: true}
  - name: "What's a euro worth? / What about yen?"
    turns:
      - say: What's a euro worth?
        expect: {tool: {name: exchange_rate, arguments: {currency: EUR}}, reply: {contains: "1.17"}}
      - say: What about yen?
        expect: {tool: {name: exchange_rate, arguments: {currency: JPY}}, reply: {contains: "191"}}
