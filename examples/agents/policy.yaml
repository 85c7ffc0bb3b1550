# The policy for the examples in this folder.
policy:
  id: example-shop
  version: 1
  owner: support_lead
  default: deny

actions:
  - id: get_order
    tier: observe

  - id: cancel_order
    description: Cancel an order and refund it
    tier: single_approval
    approver_roles: [support_lead]
    effect: write
    summary: '"Cancel order " + args.order_id'
    target: '"order/" + args.order_id'
    changes:
      status: '"cancelled"'
    rules:
      - id: not-pending
        when: state.status != "pending"
        tier: deny
        reason: Only a pending order can be cancelled.

  - id: send_email
    description: Write to a customer
    tier: single_approval
    approver_roles: [support_lead]
    effect: send
    summary: '"Email " + args.to + ": " + args.subject'

tests:
  - name: An email needs no state, so it can be reviewed behind the MCP gate
    propose: {action: send_email, arguments: {to: bea@example.com, subject: Your order, html: It has shipped.}}
    expect: {tier: single_approval}
