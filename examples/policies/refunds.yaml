# A support agent refunds small amounts by itself. The larger the refund, the more people look at it.
policy:
  id: refunds
  version: 1
  owner: support_lead
  fallback_owner: finance
  default: deny

actions:
  - id: refund
    description: Refund part or all of an order
    tier: bounded_autonomous
    effect: write
    external_effect: The money goes back to the customer's payment method.
    credential: payments-refunder
    summary: '"Refund %.2f on order %s".format([args.amount, args.order])'
    arguments:
      type: object
      required: [order, amount]
      additionalProperties: false
      properties:
        order: {type: string}
        amount: {type: number, exclusiveMinimum: 0, multipleOf: 0.01}
        reason: {type: string}
    target: '"order/" + args.order'
    changes:
      # Rounded to cents, because in binary 0.1 + 0.2 is not 0.3.
      refunded: math.round((double(state.refunded) + double(args.amount)) * 100.0) / 100.0
    evidence: [source_record, execution_receipt]
    limits:
      amount: {value: args.amount, max: 50, max_per_day: 500}
      per_hour: 30
    over_limit: single_approval
    on_timeout: escalate
    rules:
      - id: more-than-paid
        when: math.round((double(state.refunded) + double(args.amount)) * 100.0) / 100.0 > state.paid
        tier: deny
        reason: The refunds would come to more than was paid.
      - id: large
        when: args.amount > 1000
        tier: independent_review
        approver_roles: [support_lead, finance]
        fresh_auth_minutes: 10
        reason: The refund is above 1,000.
      - id: untrusted-input
        when: has(provenance.untrusted_input) && provenance.untrusted_input
        tier: single_approval
        reason: The agent was acting on text from outside.
      - id: burst
        when: history.last_minute >= 5
        tier: single_approval
        reason: The agent has proposed five refunds in the last minute.

tests:
  - name: A small refund is automatic
    propose: &small
      action: refund
      arguments: {order: A1, amount: 20}
      state: {paid: 2500, refunded: 0}
    expect: {tier: bounded_autonomous}
  - name: Above 50, a lead approves
    propose: {<<: *small, arguments: {order: A1, amount: 50.01}}
    expect: {tier: single_approval, rule: limit.amount}
  - name: So does a small one, once the day's budget is spent
    propose: *small
    usage: {amount_last_day: 490}
    expect: {tier: single_approval, rule: limit.amount}
  - name: Above 1,000, finance looks too
    propose: {<<: *small, arguments: {order: A1, amount: 1200}}
    expect: {tier: independent_review, rule: large}
  - name: Never more than was paid
    propose: {<<: *small, state: {paid: 100, refunded: 90}}
    expect: {tier: deny, rule: more-than-paid}
  - name: A customer's email cannot trigger a refund by itself
    propose: {<<: *small, provenance: {untrusted_input: true}}
    expect: {tier: single_approval, rule: untrusted-input}
  - name: A burst goes to a person
    propose: *small
    history: {last_minute: 5}
    expect: {tier: single_approval, rule: burst}
  - name: A negative amount is no refund
    propose: {<<: *small, arguments: {order: A1, amount: -20}}
    expect: {tier: deny, rule: invalid_arguments}
