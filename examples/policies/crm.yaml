# An assistant that works in a CRM for the people of several departments.
policy:
  id: crm-assistant
  version: 1
  owner: sales_operations
  default: deny

actions:
  - id: crm.read_customer
    description: Read one customer's record
    tier: observe
    effect: read
    data_class: personal
    arguments: &one_customer
      type: object
      required: [customer_id]
      additionalProperties: false
      properties:
        customer_id: {type: integer}
    target: &customer '"customer/" + string(args.customer_id)'
    sensitive: [state.email, state.phone]
    rules:
      - &own_department
        id: other-department
        when: requester.department == "" || state.department != requester.department
        tier: deny
        reason: The customer belongs to another department.

  - id: crm.add_note
    description: Add a note to a customer's record
    tier: requester_confirmation
    effect: write
    reversible: true
    rollback: Delete the note in the CRM.
    summary: '"Add a note to customer " + string(args.customer_id)'
    arguments:
      type: object
      required: [customer_id, note]
      additionalProperties: false
      properties:
        customer_id: {type: integer}
        note: {type: string, maxLength: 2000}
    target: *customer
    rules: [*own_department]

  - id: crm.run_report
    description: Run a sales report
    tier: observe
    effect: read
    limits: {per_hour: 20}
    rules:
      - id: managers-only
        when: '!("manager" in requester.roles)'
        tier: deny
        reason: Reports are for managers.

  - id: crm.delete_customer
    description: Delete a customer
    tier: deny
    effect: delete
    reversible: false
    arguments: *one_customer

tests:
  - name: A customer of one's own department can be read
    propose: &read
      action: crm.read_customer
      arguments: {customer_id: 7}
      requester: {department: north}
      state: {department: north}
    expect: {tier: observe}
  - name: Another department's customer cannot
    propose: {<<: *read, state: {department: south}}
    expect: {tier: deny, rule: other-department}
  - name: The requester confirms a note
    propose: {<<: *read, action: crm.add_note, arguments: {customer_id: 7, note: Call back on Friday.}}
    expect: {tier: requester_confirmation}
  - name: A manager gets a report
    propose: {action: crm.run_report, requester: {roles: [manager]}}
    expect: {tier: observe}
  - name: Nobody else does
    propose: {action: crm.run_report, requester: {roles: [sales]}}
    expect: {tier: deny, rule: managers-only}
  - name: Not even a manager deletes
    propose: {action: crm.delete_customer, arguments: {customer_id: 7}, requester: {roles: [manager]}}
    expect: {tier: deny, rule: crm.delete_customer}
