# The demo's policy for its CRM. These actions go through the gateway: Fourfold holds the connection, reads the state,
# runs the SQL and verifies it. The agent only proposes.
policy:
  id: sample-crm
  version: 1
  owner: operations
  default: deny

actions:
  # The department comes from the directory, never from the agent. `returns` keeps the email address from it.
  - id: crm.read_customer
    description: Read a customer of the requester's department
    tier: observe
    effect: read
    summary: '"Read customer " + string(args.customer_id)'
    arguments: &one_customer
      type: object
      required: [customer_id]
      additionalProperties: false
      properties: {customer_id: {type: integer}}
    operation:
      kind: sql
      connection: sample_crm
      params: {id: args.customer_id, department: requester.department}
      run: SELECT id, name, email, status FROM customers WHERE id = :id AND department = :department
      returns: {fields: [id, name, status], rows: 1}

  - id: crm.add_note
    description: Add a note to a customer, in the requester's name
    tier: requester_confirmation
    effect: write
    reversible: true
    summary: '"Add a note to " + state.name'
    arguments:
      type: object
      required: [customer_id, text]
      additionalProperties: false
      properties: {customer_id: {type: integer}, text: {type: string, maxLength: 2000}}
    expires_in_minutes: 360
    operation:
      kind: sql
      connection: sample_crm
      creates: A note on this customer, signed by the requester
      params: {id: args.customer_id, text: args.text, author: requester.name, department: requester.department}
      read: SELECT id, name FROM customers WHERE id = :id AND department = :department
      run: INSERT INTO notes (customer_id, author, text) VALUES (:id, :author, :text) RETURNING id
      compensate: DELETE FROM notes WHERE id = :result_id
      returns: {fields: [id]}

  # The reviewer sees each row. With `compensate`, they can ask to undo it afterwards.
  - id: crm.set_status
    description: Change the status of many customers
    tier: single_approval
    approver_roles: [support_lead]
    effect: write
    reversible: true
    summary: '"Set " + string(size(state)) + " customers to " + args.status'
    arguments:
      type: object
      required: [customer_ids, status]
      additionalProperties: false
      properties:
        customer_ids: {type: array, items: {type: integer}}
        status: {enum: [trial, active, renewing, paused]}
    changes: {status: args.status}
    limits: {records: 50}
    expires_in_minutes: 150
    operation:
      kind: sql
      connection: sample_crm
      many: true
      params: {ids: args.customer_ids, status: args.status, department: requester.department}
      read: SELECT id, name, status FROM customers WHERE id IN :ids AND department = :department
      run: UPDATE customers SET status = :status WHERE id IN :ids AND department = :department
      compensate: UPDATE customers SET status = :before_status WHERE id = :before_id
      returns: {fields: [id, status], rows: 50}

  - id: crm.delete_customer
    description: Delete a customer
    tier: deny
    effect: delete
    summary: '"Delete customer " + string(args.customer_id)'
    arguments: *one_customer

tests:
  - name: The requester confirms a note
    propose: {action: crm.add_note, arguments: {customer_id: 1, text: Call back.}, state: {id: 1, name: Alder Cafe}}
    expect: {tier: requester_confirmation}
  - name: Nobody deletes a customer
    propose: {action: crm.delete_customer, arguments: {customer_id: 1}}
    expect: {tier: deny, rule: crm.delete_customer}
