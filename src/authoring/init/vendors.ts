export function anyApi(url = "${env.API_URL}"): string {
  return `task: Say here what the agent must do for \${id}.   # all that the agent is shown
params: { id: string }   # given as --param id=…

sources:
  app:
    http: ${url}
    auth: { bearer: "\${env.API_TOKEN}" }   # or basic, oauth2, or headers: { Name: value }
    probe: /me   # a request that gives data for as long as the credentials work
    tables:
      tickets:
        get: /tickets?order_id=\${id}
        rows: tickets   # where the list is in the answer. Leave it out if the answer is the list
        next: { url: next_page }   # or by cursor, last, offset or page. Or link for Link headers, or none for no pages
        key: id
        ignore: [updated_at]
        where: { order_id: "\${id}" }   # the server's filter is applied again here

# What must be true afterwards. Any change that no check explains fails the run.
done:
  - name: the ticket is in its new state
    record: app.tickets
    expect: { status: "the new value" }
`;
}

export function hubspot(url = "https://api.hubapi.com"): string {
  return `task: Move deal \${deal} to the stage \${stage}, and leave one note on it.
params:
  deal: string
  stage: string   # the internal name, such as closedwon, and not the label that the page shows

sources:
  hubspot:
    http: ${url}
    # Scopes: crm.objects.deals.read, and crm.objects.contacts.read, which HubSpot asks for notes.
    auth: { bearer: "\${env.HUBSPOT_READ_TOKEN}" }
    probe: { get: "/crm/v3/objects/deals?limit=1", rows: results }
    rate_limit: 50/10s   # leave the rest of the limit to the agent
    tables:
      deal:   # only the properties that are named here are watched
        get: /crm/v3/objects/deals/\${deal}?properties=dealname,dealstage,pipeline,amount,hubspot_owner_id
        ignore: [updatedAt, properties.hs_lastmodifieddate]
      note_links:   # the deal's associations, because search lags
        get: /crm/v4/objects/deals/\${deal}/associations/notes?limit=500
        rows: results
        next: { cursor: paging.next.after, param: after }
        key: toObjectId
        moves: false   # a link is made or removed
      notes:   # their creation times tell a new note from an old one that was linked
        each: note_links
        get: /crm/v3/objects/notes/\${parent.toObjectId}?properties=hs_note_body
        key: id
        ignore: [updatedAt, properties.hs_lastmodifieddate]

done:
  - name: the deal is in its new stage
    record: hubspot.deal
    expect: { properties.dealstage: "\${stage}" }
  - name: one note was left
    record: hubspot.notes
    change: created

allow:
  - { record: hubspot.note_links, change: created }
`;
}

export function jira(url = "${env.JIRA_URL}"): string {
  return `task: Resolve \${issue} and its subtasks.
params:
  issue: string   # a key, such as OPS-12

sources:
  jira:
    http: ${url}   # https://SITE.atlassian.net, or for a token with scopes https://api.atlassian.com/ex/jira/CLOUD_ID
    auth:
      basic: { user: "\${env.JIRA_EMAIL}", password: "\${env.JIRA_API_TOKEN}" }
    # An expired token can get 200 and no results. Each of these two lines catches that.
    refuse_headers: { X-Seraph-LoginReason: AUTHENTICATED_FAILED }
    probe: /rest/api/3/myself
    tables:
      issue:
        get: /rest/api/3/issue/\${issue}?fields=summary,status,resolution,assignee,priority
        key: id
      subtasks:   # from the issue itself, because search lags by seconds to minutes
        get: /rest/api/3/issue/\${issue}?fields=subtasks
        rows: fields.subtasks
        next: none
        key: id

done:
  - name: the issue is resolved
    record: jira.issue
    # Status and resolution are separate: an issue can be Done and still Unresolved.
    expect: { fields.status.statusCategory.key: done, fields.resolution: { present: true } }
  - name: no subtask is left open
    record: jira.subtasks
    where: { fields.status.statusCategory.key: { not: done } }
    count: 0

allow:
  - { record: jira.issue, fields: [fields.status] }
  - { record: jira.subtasks, fields: [fields.status, fields.resolution] }
`;
}

export function salesforce(url = "${env.SALESFORCE_URL}"): string {
  return `task: Close case \${case}, with a comment that says why.
params:
  case: string   # an id of 15 or 18 characters. Rows hold all 18, so compare only with those

sources:
  salesforce:
    http: ${url}   # https://DOMAIN.my.salesforce.com
    auth:
      oauth2:   # an app with the client credentials flow, run as a user who may only read
        token_url: /services/oauth2/token
        client_id: \${env.SALESFORCE_CLIENT_ID}
        client_secret: \${env.SALESFORCE_CLIENT_SECRET}
    # Every request counts against the daily quota. Past it comes a 403, and the verdict is unknown.
    probe: { get: "/services/data/v62.0/query?q=SELECT+Id+FROM+Case+LIMIT+1", rows: records }
    tables:
      case:
        get: /services/data/v62.0/sobjects/Case/\${case}?fields=Id,Status,IsClosed,Priority,OwnerId,Subject
        key: Id
        not_found: unknown   # a sharing rule gives a 404 as a deletion does
      comments:
        get: /services/data/v62.0/query?q=SELECT+Id,CommentBody,CreatedById+FROM+CaseComment+WHERE+ParentId='\${case}'
        rows: records
        next: { url: nextRecordsUrl, done: done, total: totalSize }
        key: Id
        moves: false   # a comment stays with its case

done:
  - name: the case is closed
    record: salesforce.case
    expect: { IsClosed: true }   # the names of statuses differ between orgs
  - name: a comment says why
    record: salesforce.comments
    change: created
    count: { gte: 1 }
    expect: { CommentBody: { present: true } }

allow:
  - { record: salesforce.case, fields: [Status] }
  # An update through the REST API runs the assignment rules, which may give the case to another owner.
  # If the agent sends Sforce-Auto-Assign: FALSE, remove this line.
  - { record: salesforce.case, fields: [OwnerId] }
`;
}

export function servicenow(url = "${env.SERVICENOW_URL}"): string {
  return `task: Resolve incident \${incident}, with notes on how.
params:
  incident: string   # a number, such as INC0010001

sources:
  servicenow:
    http: ${url}   # https://INSTANCE.service-now.com
    # A basic login needs a web-service account, or the role snc_basic_auth_api_access.
    auth:   # rows that this user's access rules hide are not watched
      basic: { user: "\${env.SERVICENOW_USER}", password: "\${env.SERVICENOW_PASSWORD}" }
    probe: { get: "/api/now/table/incident?sysparm_limit=1&sysparm_fields=sys_id", rows: result }
    rate_limit: 10/s
    tables:
      incidents:
        get: /api/now/table/incident?sysparm_query=number=\${incident}^ORDERBYsys_id&sysparm_limit=100&sysparm_fields=sys_id,number,state,close_code,close_notes,priority,short_description
        rows: result
        # Hidden rows are taken out after paging, so a short or empty page is not the end.
        next: { offset: sysparm_offset, step: 100, total: "header:X-Total-Count" }   # step is sysparm_limit
        key: sys_id
        # An access rule leaves a field out of an answer that is otherwise a success.
        requires: [number, state, close_code, close_notes, priority, short_description]
        # A misspelt field in sysparm_query is dropped without a word, and every row comes back.
        where: { number: "\${incident}" }
        by_key: { get: "/api/now/table/incident/\${row.sys_id}", rows: result }
        not_found: unknown   # an access rule gives a 404 as a deletion does

done:
  - name: the incident is resolved, with notes
    record: servicenow.incidents
    # Stored values, not labels: 6 is Resolved and 7 Closed. An empty field is "", not null.
    expect: { state: { in: [6, 7] }, close_code: { not: "" }, close_notes: { not: "" } }
`;
}

export function stripe(url = "https://api.stripe.com"): string {
  return `# One refund for one operation. The agent tags it with metadata[operation], and sends
# the operation as its Idempotency-Key too.
# For a refund of which you know only its own id, read that alone: see "A refund by its id" in docs/http.md.
task: Refund \${amount} (\${currency}, in minor units) of charge \${charge}. Set metadata[operation] to \${operation}.
params:
  charge: string
  customer: string
  operation: string   # your own id for this refund: a case or an order line
  amount: number      # minor units: 1050 is 10.50 USD, but 1050 JPY. ISK and UGX are sent times 100
  currency: string

sources:
  stripe:
    http: ${url}
    auth: { bearer: "\${env.STRIPE_READ_KEY}" }   # a restricted key that may read charges and refunds
    probe: /v1/charges/\${charge}   # also fails on a key of the wrong account or mode
    rate_limit: 20/s
    tables:
      refunds:   # of this charge alone. The list, because search lags
        get: /v1/refunds?charge=\${charge}&limit=100&expand[]=data.charge
        rows: data
        next: { last: id, param: starting_after, more: has_more }
        moves: false   # a refund stays with its charge
        # Stripe writes these by itself. An older refund gains its bank reference days later.
        ignore: [charge, destination_details, receipt_number, balance_transaction, next_action, pending_reason, failure_reason, failure_balance_transaction]
        # Other operations are not this run's business. A refund without a tag may be a duplicate, so it is.
        where: [{ metadata.operation: "\${operation}" }, { metadata.operation: null }]

settle: 3s      # a duplicate may still be on its way
retry_for: 2m   # pending may yet become succeeded

done:
  - name: one refund has succeeded, for the right amount and customer
    record: stripe.refunds
    change: [created, updated, unchanged]   # one from an earlier run counts too, so none is paid twice
    where: { metadata.operation: "\${operation}", status: { not: { in: [failed, canceled] } } }
    expect:
      status: succeeded
      amount: "\${amount}"
      currency: { like: "\${currency}" }
      charge.customer: "\${customer}"

allow:
  - { record: stripe.refunds, change: created, where: { status: { in: [failed, canceled] } } }   # paid nothing
  - { record: stripe.refunds, where: { status: { in: [pending, succeeded] } }, fields: [status] }   # settled, or failed at the bank
`;
}

export function zendesk(url = "${env.ZENDESK_URL}"): string {
  return `task: Answer ticket \${ticket} in public, and solve it.
params:
  ticket: number
  agent: number   # the id of the Zendesk user that the agent works as

sources:
  zendesk:
    http: ${url}   # https://SUBDOMAIN.zendesk.com
    auth:
      oauth2:   # a confidential OAuth client. An access token may last only 30 minutes, so one is fetched when needed
        token_url: /oauth/tokens
        client_id: \${env.ZENDESK_CLIENT_ID}
        client_secret: \${env.ZENDESK_CLIENT_SECRET}
        scope: read
    # A caller who is not logged in is given an anonymous user, not an error.
    probe: { get: /api/v2/users/me, rows: user, expect: { role: { in: [agent, admin] } } }
    rate_limit: 100/m   # leave the rest of the plan's limit to the agent
    tables:   # read directly, because search lags by minutes
      ticket:
        get: /api/v2/tickets/\${ticket}
        rows: ticket
        ignore: [updated_at, generated_timestamp]
        unordered: [tags]
      comments:
        get: /api/v2/tickets/\${ticket}/comments?page[size]=100   # without page[size], paging stops at 10,000
        rows: comments
        next: { url: links.next, more: meta.has_more }   # the last page may have a next link too
        mine: { author_id: "\${agent}" }   # the customer may write meanwhile
        moves: false   # a comment stays with its ticket

done:
  - name: the ticket is solved
    record: zendesk.ticket
    # Automations later move solved to closed. These are the API's words: "On-hold" is hold.
    expect: { status: { in: [solved, closed] } }
  - name: the customer has one answer
    record: zendesk.comments
    change: created
    where: { public: true }

allow:
  - { record: zendesk.ticket, fields: [assignee_id, group_id, custom_status_id, satisfaction_rating, tags] }
  - { record: zendesk.ticket, fields: [is_public] }   # turns true at the first public comment
  - { record: zendesk.comments, change: created, where: { public: false } }
`;
}
