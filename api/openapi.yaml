openapi: 3.0.3
info:
  title: seedlog
  version: "1"
  description: |
    The routes of a seedlog log, and of the agent. docs/protocol.md defines the bodies and how to verify them.
    Believe no answer before it is verified against a trust policy.

    Numbers are decimal, below 2^53, with no sign or leading zero. Read routes allow cross-origin
    requests. Every error is an `Error`.
  license:
    name: Apache-2.0
tags:
  - name: write
  - name: look-up
    description: |
      Each answers with a bundle. Finding nothing is a 200 with a bundle that has no entries.
  - name: tree
    description: C2SP tlog-tiles, and proofs for clients that do not read tiles.
  - name: service
  - name: agent
    description: |
      Served by `logcli agent` beside a casino, and not by the log. See docs/agent.md.
      Every call may be repeated. A body with a field that its route does not have is refused.
paths:
  /v1/entries:
    post:
      tags: [write]
      operationId: submit
      summary: Log a signed note, and get its receipt
      description: |
        The answer comes once the entry is durable. The log takes the whole note or none of it.
        A statement that is already logged changes nothing and gets its first receipt, so after
        any time-out, 429 or 5xx it is safe to send the same statements again.
        A start is taken in any order. A revoked key gets a 403, unless the note holds only reveals or vouches:
        reveals that open their hashes are taken, and their counts of bets are void.
        A log that is smaller than `since` takes nothing, and answers 409: it has lost entries, and a new one would fork it.
      parameters:
        - $ref: "#/components/parameters/since"
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string, maxLength: 65513}
      responses:
        "200":
          description: Every statement is logged.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Submitted"}
        "400": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "409": {$ref: "#/components/responses/Error"}
        "410": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "422": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/head:
    get:
      tags: [look-up]
      operationId: head
      summary: The newest checkpoint, as a bundle with no entries
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: &bundle
        "200": {$ref: "#/components/responses/Bundle"}
        "400": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/entries/{index}:
    get:
      tags: [look-up]
      operationId: entry
      summary: One entry, with the admissions of its signer
      parameters:
        - {name: index, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/seeds/{hash}:
    get:
      tags: [look-up]
      operationId: seed
      summary: All that a verifier needs for a seed hash
      description: Of a hash chain's good reveals, it holds the first and the last.
      parameters:
        - {name: hash, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
        - $ref: "#/components/parameters/operator"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/seeds:
    post:
      tags: [look-up]
      operationId: seeds
      summary: The same for up to 512 hashes
      description: If the bundle has a `more` line, it answers only that many of the first hashes.
      parameters:
        - $ref: "#/components/parameters/operator"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string, description: One hash a line.}
      responses:
        "200": {$ref: "#/components/responses/Bundle"}
        "400": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/early/{index}:
    get:
      tags: [tree]
      operationId: early
      summary: An entry under the earliest cosigned checkpoint that the log has kept for it
      parameters:
        - {name: index, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - $ref: "#/components/parameters/since"
      responses:
        "200": &early
          description: An entry that the log lacks, or that no quorum has cosigned, is in no bundle.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EarlyBundles"}
        "400": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/early:
    post:
      tags: [tree]
      operationId: earlyOfMany
      summary: The same for up to 2,048 entries
      parameters:
        - $ref: "#/components/parameters/since"
      requestBody:
        required: true
        content:
          text/plain:
            schema: {type: string, description: "One index a line, in any order."}
      responses:
        "200": *early
        "400": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/rules/{id}:
    get:
      tags: [look-up]
      operationId: rules
      summary: The entry that first published a rules document
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/operators:
    get:
      tags: [look-up]
      operationId: operators
      summary: The keys of every name, in pages
      parameters:
        - name: from
          in: query
          description: The previous page's `more`.
          schema: {$ref: "#/components/schemas/Number"}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/operators/{name}:
    get:
      tags: [look-up]
      operationId: operator
      summary: The statements about one name's keys, and the log's freezes
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/operators/{name}/entries:
    get:
      tags: [look-up]
      operationId: entriesOf
      summary: The entries that a name has signed, in pages from the newest back
      description: It holds no keys. Look up the seeds that it names to check their statements.
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - name: before
          in: query
          description: An index, such as the previous page's `more`.
          schema: {$ref: "#/components/schemas/Number"}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/operators/{name}/channels/{id}:
    get:
      tags: [look-up]
      operationId: channel
      summary: The seeds of a channel, in pages
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
        - name: from
          in: query
          description: A sequence number, such as the previous page's `more`, or `last` for the newest seed.
          schema: {type: string, pattern: "^(0|[1-9][0-9]*|last)$", default: "0"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 256, default: 256}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
        - $ref: "#/components/parameters/complete"
        - $ref: "#/components/parameters/covering"
      responses: *bundle
  /v1/index/{manifest}/{run}/{page}:
    get:
      tags: [look-up]
      operationId: indexPage
      summary: One page of the index under the last manifest, or one of the few before it
      description: A monitor whose own index has another root finds the fault with these.
      parameters:
        - {name: manifest, in: path, required: true, description: Its entry., schema: {$ref: "#/components/schemas/Number"}}
        - {name: run, in: path, required: true, description: "Its place in the manifest, from 0.", schema: {$ref: "#/components/schemas/Number"}}
        - {name: page, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
      responses:
        "200": {$ref: "#/components/responses/Bundle"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/proofs/inclusion:
    get:
      tags: [tree]
      operationId: inclusion
      summary: A leaf's hash and its path in the tree of a size
      parameters:
        - {name: index, in: query, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - {name: size, in: query, required: true, schema: {$ref: "#/components/schemas/Number"}}
      responses:
        "200":
          description: The proof, which never changes.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LeafProof"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
  /v1/proofs/consistency:
    get:
      tags: [tree]
      operationId: consistency
      summary: The proof that the tree of one size extends that of another
      parameters:
        - {name: from, in: query, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - {name: to, in: query, required: true, schema: {$ref: "#/components/schemas/Number"}}
      responses:
        "200":
          description: The proof, which never changes.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Consistency"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
  /checkpoint:
    get:
      tags: [tree]
      operationId: checkpoint
      summary: The signed checkpoint
      description: The newest cosigned one where the log's policy has a quorum, and otherwise the newest.
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /tile/{path}:
    get:
      tags: [tree]
      operationId: tile
      summary: A tile or an entry bundle
      parameters:
        - name: path
          in: path
          required: true
          description: "`LEVEL/N`, `LEVEL/N.p/WIDTH`, `entries/N` or `entries/N.p/WIDTH`, with its slashes unescaped."
          schema: {type: string}
      responses:
        "200":
          description: The tile, which never changes.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        "206": {description: "The part that `Range` asks for, never compressed."}
        "416": {description: "`Range` lies outside the tile."}
        "404": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Later"}
        "503": {$ref: "#/components/responses/Later"}
  /policy:
    get:
      tags: [service]
      operationId: policy
      summary: The trust policy that the log suggests
      description: It is the server's word about itself. Confirm its key some other way.
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /openapi.yaml:
    get:
      tags: [service]
      operationId: openapi
      summary: This document
      responses:
        "200":
          description: This document.
          content:
            application/yaml: {}
  /healthz:
    get:
      tags: [service]
      operationId: health
      summary: Whether the process runs
      responses:
        "200": {description: It does.}
        "503": {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      tags: [service]
      operationId: readiness
      summary: Whether the log should get traffic
      responses:
        "200": {description: It should.}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      tags: [service]
      operationId: metrics
      summary: Prometheus metrics, where the log's owner serves them here
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "404": {$ref: "#/components/responses/Error"}
  /v1/commit:
    servers: &sidecar [{url: "http://127.0.0.1:8470"}]
    post:
      tags: [agent]
      operationId: commit
      summary: Log a seed's hash before play
      description: Show the hash to a player only after a 200. After a 202, repeat the call.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Commit"}
      responses: &agent
        "200": {$ref: "#/components/responses/Logged"}
        "202": {$ref: "#/components/responses/Stored"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "422": {$ref: "#/components/responses/Error"}
        "500": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/round:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: round
      summary: Log which round of the rules' beacon will be a seed's salt
      description: Take bets only after a 200, and close them before `due`. After a 202, repeat the call. A repeat gets the first round.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Round"}
      responses:
        <<: *agent
        "200": {$ref: "#/components/responses/Named"}
  /v1/start:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: start
      summary: Log the client seed or salt that a seed is played with
      description: The log gets only a keyed digest of a client seed.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Start"}
      responses: *agent
  /v1/reveal:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: reveal
      summary: Log a seed once play with it is over
      description: The seed is checked against its hash before it is stored or sent.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reveal"}
      responses: *agent
  /v1/rotate:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: rotate
      summary: Reveal a seed, start the one after it and commit a new one, in one entry
      description: Show the hash `next` to a player only after a 200. After a 202, repeat the call.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Rotate"}
      responses: *agent
  /v1/abandon:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: abandon
      summary: Log that a seed is lost, or was never used
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Abandon"}
      responses: *agent
  /v1/calls:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: calls
      summary: Make up to 1,000 calls, in a body of up to 1 MiB
      description: They keep their order on each channel. One that is refused stops no other. After any answer but 200, none was taken.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: array
              maxItems: 1000
              items:
                type: object
                minProperties: 1
                maxProperties: 1
                additionalProperties: false
                properties:
                  commit: {$ref: "#/components/schemas/Commit"}
                  round: {$ref: "#/components/schemas/Round"}
                  start: {$ref: "#/components/schemas/Start"}
                  reveal: {$ref: "#/components/schemas/Reveal"}
                  rotate: {$ref: "#/components/schemas/Rotate"}
                  abandon: {$ref: "#/components/schemas/Abandon"}
      responses:
        "200":
          description: Each call has an answer of its own. Show a hash only if its call's status is 200.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answers"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
  /v1/extend:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: extend
      summary: Launch the new games of some rules on live seeds
      description: Take bets on them only after a 200. The call is never stored, so it gets a 503 while the log is down.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [rules]
              additionalProperties: false
              properties:
                rules: {type: string, description: The name or id of the rules that have the new games.}
                live:
                  type: array
                  items: {type: string}
                  description: The rules whose seeds gain them. By default they are the agent's earlier versions of the same name.
      responses: *agent
  /v1/seed/{hash}:
    servers: *sidecar
    get:
      tags: [agent]
      operationId: seedState
      summary: One of your seeds, as the log has it now
      security: [{token: []}]
      parameters:
        - {name: hash, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
      responses:
        "200":
          description: The agent has verified each statement that this rests on.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SeedState"}
        "202": {$ref: "#/components/responses/Stored"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "422": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/channel:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: channelState
      summary: The seeds of a tag, as the log has them now
      description: It changes nothing, and is a POST so that the tag is in no URL.
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tag]
              additionalProperties: false
              properties:
                tag: {$ref: "#/components/schemas/Tag"}
                from: {type: integer, minimum: 0, nullable: true, description: The first sequence number. By default the newest seeds are listed.}
                limit: {type: integer, minimum: 1, maximum: 100, default: 10, nullable: true}
      responses:
        "200":
          description: The seeds, by rising sequence number.
          content:
            application/json:
              schema:
                type: object
                required: [operator, channel, next_seq, seeds]
                additionalProperties: false
                properties:
                  operator: {$ref: "#/components/schemas/Name"}
                  channel: {$ref: "#/components/schemas/Hash"}
                  next_seq: {$ref: "#/components/schemas/Number"}
                  seeds: {type: array, items: {$ref: "#/components/schemas/SeedState"}}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/receipts/{index}:
    servers: *sidecar
    get:
      tags: [agent]
      operationId: receipt
      summary: An entry's receipt, with the cosignatures that your policy asks for
      security: [{token: []}]
      parameters:
        - {name: index, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - {name: log, in: query, description: "The origin of the entry's log, if that is an earlier one.", schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Logged"}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/status:
    servers: *sidecar
    get:
      tags: [agent]
      operationId: status
      summary: What the outbox still holds, and why
      security: [{token: []}]
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        "401": {$ref: "#/components/responses/Error"}
  /v1/pending:
    servers: *sidecar
    get:
      tags: [agent]
      operationId: pending
      summary: List or export the stored calls, oldest first
      security: [{token: []}]
      parameters:
        - {name: state, in: query, schema: &state {type: string, enum: [queued, retrying, parked]}}
        - {name: call, in: query, schema: &call {type: string, enum: [commit, round, start, reveal, rotate, abandon, damaged]}}
        - {name: hash, in: query, schema: {$ref: "#/components/schemas/Hash"}}
        - {name: channel, in: query, schema: {$ref: "#/components/schemas/Hash"}}
        - {name: before, in: query, schema: {type: string, format: date-time}}
      responses:
        "200":
          description: >
            One JSON object a line, with `id`, `call`, `hash`, `since` and `state`. Where the call has them, also `channel`, `reason`, `next`, `seq`,
            `rules`, `reveal_by`, `ahead`, `round`, `nonce`, `salt`, `client_digest`, `logged_from`, `seed`, `bets` and `abandoned`.
          content:
            application/jsonl: {}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
  /v1/pending/retry:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: retryAll
      summary: Send refused calls again
      security: [{token: []}]
      requestBody: &selection
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Picks the calls that meet all of its fields.
              minProperties: 1
              additionalProperties: false
              properties:
                all: {type: boolean}
                ids: {type: array, items: {type: integer}}
                state: *state
                call: *call
                hash: {$ref: "#/components/schemas/Hash"}
                channel: {$ref: "#/components/schemas/Hash"}
                before: {type: string, format: date-time}
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema: {type: object, required: [retried], additionalProperties: false, properties: {retried: {type: integer}}}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
  /v1/pending/drop:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: dropAll
      summary: Give up stored calls for good
      security: [{token: []}]
      requestBody: *selection
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: object
                required: [dropped, busy]
                additionalProperties: false
                properties:
                  dropped: {type: integer}
                  busy: {type: integer, description: Calls that stay because they are being sent right now. Repeat the request for them.}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "413": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/parked/{id}/retry:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: retry
      summary: Send a parked call again
      security: [{token: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
  /v1/parked/{id}/drop:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: drop
      summary: Give up a parked call, and let its channel go on
      security: [{token: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/resume:
    servers: *sidecar
    post:
      tags: [agent]
      operationId: resume
      summary: End the halt after a fork
      description: The log is checked before anything is sent. If it still has another history, the halt returns.
      security: [{token: []}]
      responses:
        "204": {description: Done.}
        "401": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Later"}
  /v1/receipts:
    servers: *sidecar
    get:
      tags: [agent]
      operationId: receipts
      summary: The newest receipts, for a log that has lost entries
      security: [{token: []}]
      parameters:
        - {name: from, in: query, description: The first entry's index., schema: {$ref: "#/components/schemas/Number"}}
      responses:
        "200":
          description: A tar archive with one `.tlog-proof` file for each entry.
          content:
            application/x-tar: {}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "500": {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "SEEDLOG_AGENT_TOKEN, or the content of the agent's token file."}
  parameters:
    since:
      name: since
      in: query
      description: The size of the last checkpoint that you saw. The answer then proves its consistency with that.
      schema: {$ref: "#/components/schemas/Number"}
    witnessed:
      name: witnessed
      in: query
      description: Answer under the newest cosigned checkpoint, and leave out newer entries.
      schema: {type: boolean}
    complete:
      name: complete
      in: query
      description: Add the checkpoint's last manifest, and the proof by its index that the answer leaves nothing out.
      schema: {type: boolean}
    covering:
      name: covering
      in: query
      description: Ask for a manifest that accounts for this many entries, and wait up to 2 seconds for it.
      schema: {$ref: "#/components/schemas/Number"}
    operator:
      name: operator
      in: query
      description: Leave out other operators that have committed the same hash.
      schema: {$ref: "#/components/schemas/Name"}
  responses:
    Bundle:
      description: A `seedlog-bundle/v1`, or `v2` if it has an index or a stamp.
      content:
        text/plain:
          schema: {type: string, pattern: "^seedlog-bundle/v[12]\n"}
    Text:
      description: Text.
      content:
        text/plain:
          schema: {type: string}
    Error:
      description: The request failed.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Later:
      description: Send the same request again later.
      headers:
        Retry-After:
          description: Seconds.
          schema: {type: integer}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Logged:
      description: The call is in the log, and the agent has verified its receipt.
      content:
        application/json:
          schema:
            type: object
            required: [logged, index, receipt]
            additionalProperties: false
            properties:
              logged: {type: boolean, enum: [true]}
              index: {$ref: "#/components/schemas/Number"}
              receipt: {$ref: "#/components/schemas/Receipt"}
    Named:
      description: The round is in the log, and the agent has verified its receipt.
      content:
        application/json:
          schema:
            type: object
            required: [logged, index, receipt, round, due]
            additionalProperties: false
            properties:
              logged: {type: boolean, enum: [true]}
              index: {$ref: "#/components/schemas/Number"}
              receipt: {$ref: "#/components/schemas/Receipt"}
              round: {$ref: "#/components/schemas/Number"}
              due: {type: string, format: date-time}
    Stored:
      description: The call is stored in the outbox, and is not yet logged.
      content:
        application/json:
          schema:
            type: object
            required: [logged, message]
            additionalProperties: false
            properties:
              logged: {type: boolean, enum: [false]}
              message: {type: string, description: Why it has to wait.}
              unchecked: &unchecked {type: boolean, description: "The salt could not be held against the seed's round, so verify it before you pay."}
  schemas:
    Number: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991}
    Hash: {type: string, pattern: "^[0-9a-fA-F]{64}$"}
    Name: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,63}$"}
    Receipt:
      type: string
      description: A C2SP tlog-proof whose extra data is the entry. Save it as a `.tlog-proof` file.
      pattern: "^c2sp.org/tlog-proof@v1\n"
    Path:
      type: array
      items: {type: string, format: byte}
    Consistency:
      type: object
      required: [from, path]
      additionalProperties: false
      properties:
        from: {$ref: "#/components/schemas/Number"}
        path: {$ref: "#/components/schemas/Path"}
    EarlyBundles:
      type: object
      required: [bundles]
      additionalProperties: false
      properties:
        bundles: {type: array, items: {type: string}, description: "Bundles, by rising index. They hold no keys."}
        more: {type: integer, description: Ask again for the entries from this index on.}
        pending: {type: boolean, description: Some of the entries wait for witnesses.}
    LeafProof:
      type: object
      required: [leaf, path]
      additionalProperties: false
      properties:
        leaf: {type: string, format: byte}
        path: {$ref: "#/components/schemas/Path"}
    Submitted:
      type: object
      required: [receipts, receipt_of, logged]
      additionalProperties: false
      properties:
        receipts:
          type: array
          minItems: 1
          description: One, unless a retry brought together statements of several entries.
          items: {$ref: "#/components/schemas/Receipt"}
        receipt_of:
          type: array
          description: For each statement, the place in `receipts` of the entry that first logged it.
          items: {type: integer, minimum: 0}
        logged: {type: integer, description: How many statements were new.}
        disputed:
          type: array
          description: The statements, counted from 1, that were first logged under a key which is now disputed. Send an `affirm` for each.
          items: {type: integer, minimum: 1}
        consistency: {$ref: "#/components/schemas/Consistency"}
    Code:
      type: string
      description: Stable. docs/protocol.md explains each, and docs/agent.md the agent's own.
      enum:
        - refused
        - syntax
        - too_large
        - wrong_origin
        - unknown_key
        - revoked_key
        - bad_signature
        - bad_request
        - unauthorized
        - not_found
        - frozen
        - behind
        - rate_limited
        - unavailable
        - internal
        - wrong_signer
        - bad_key
        - key_taken
        - bad_rules
        - unknown_rules
        - sequence_taken
        - sequence_gap
        - hash_taken
        - unknown_seed
        - out_of_order
        - seed_shape
        - opens_another
        - closed
        - limit
        - mismatch
        - wrong_tag
        - bad_tag
        - too_late
        - false_signature
        - out_of_turn
    Error:
      type: object
      required: [code, message]
      additionalProperties: false
      properties:
        code: {$ref: "#/components/schemas/Code"}
        message: {type: string}
        lines: &lines
          type: array
          description: With the code `refused`, every bad statement.
          items:
            type: object
            required: [line, code, cause]
            additionalProperties: false
            properties:
              line: {type: integer, minimum: 1, description: "The statement's number in the note, from 1."}
              code: {$ref: "#/components/schemas/Code"}
              cause: {type: string}
    Tag: {type: string, description: "Names the channel: the player's tag, or a public game's name."}
    RulesName: {type: string, description: "The name or id of built-in rules, or of those that the agent got with --rules."}
    Seq: {type: integer, minimum: 0, nullable: true, description: "The new seed's place on its channel. By default the next."}
    Bets: {type: integer, minimum: 0, nullable: true, description: "How many bets the seed served. For a chain, the link's position."}
    RevealBy: {type: string, description: "Promises a reveal: a span such as `10m`, or an RFC 3339 time."}
    Commit:
      type: object
      required: [hash, rules, tag]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        rules: {$ref: "#/components/schemas/RulesName"}
        tag: {$ref: "#/components/schemas/Tag"}
        seq: {$ref: "#/components/schemas/Seq"}
        reveal_by: {$ref: "#/components/schemas/RevealBy"}
        ahead: {type: boolean, description: "Put the seed in its channel's queue, and leave the earlier ones in play."}
        player: {type: boolean, description: "A player may have chosen the tag. It must then be 32 lower-case hex digits, which no public game's name is."}
    Round:
      type: object
      required: [hash]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        round: {type: integer, minimum: 1, nullable: true, description: "By default the first after `not_before`, the margin and the previous seed's round."}
        not_before: {type: string, format: date-time}
        margin: {type: string, default: 30s, description: "The least time until the round is due, for the log and its witnesses."}
    Start:
      type: object
      description: Has `tag` and `client_seed`, or else `salt`.
      required: [hash]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        tag: {$ref: "#/components/schemas/Tag"}
        client_seed: {type: string}
        salt: {type: string, description: "For a seed with a round, its signature in hex, which the agent verifies."}
        nonce: {type: integer, minimum: 0, nullable: true, description: "The first bet that it covers. By default the rules' first."}
        logged_from: {type: integer, minimum: 0, nullable: true, description: "For a chain that was in play before its commit: the first game played after it."}
    Reveal:
      type: object
      required: [hash, seed]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        seed: {type: string}
        bets: {$ref: "#/components/schemas/Bets"}
    Rotate:
      type: object
      description: "`hash`, `seed` and `bets` are of the seed that ends. `seq`, `rules` and `reveal_by` are of `next`."
      required: [hash, seed, next]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        seed: {type: string}
        bets: {$ref: "#/components/schemas/Bets"}
        tag: {$ref: "#/components/schemas/Tag"}
        client_seed: {type: string, description: "For the seed that is committed after `hash`. It needs `tag`. Without it, no start is logged."}
        next: {$ref: "#/components/schemas/Hash"}
        seq: {$ref: "#/components/schemas/Seq"}
        rules: {$ref: "#/components/schemas/RulesName"}
        reveal_by: {$ref: "#/components/schemas/RevealBy"}
    Abandon:
      type: object
      required: [hash, reason]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        reason: {type: string, enum: [lost, unused]}
    Answers:
      type: object
      required: [answers, receipts]
      additionalProperties: false
      properties:
        receipts: {type: array, items: {$ref: "#/components/schemas/Receipt"}}
        answers:
          type: array
          description: In the order of the calls.
          items:
            type: object
            required: [status]
            additionalProperties: false
            properties:
              status: {type: integer, description: What the call's own route would have answered.}
              index: {$ref: "#/components/schemas/Number"}
              receipt: {type: integer, description: "Its place in `receipts`."}
              round: {$ref: "#/components/schemas/Number"}
              due: {type: string, format: date-time}
              unchecked: *unchecked
              code: {$ref: "#/components/schemas/Code"}
              message: {type: string}
              lines: *lines
    SeedState:
      type: object
      required: [hash, operator, log, channel, seq, state, rules, committed, entry, starts]
      additionalProperties: false
      properties:
        hash: {$ref: "#/components/schemas/Hash"}
        operator: {$ref: "#/components/schemas/Name"}
        log: {type: string, description: The origin of the log that took the commit.}
        channel: {$ref: "#/components/schemas/Hash"}
        seq: {$ref: "#/components/schemas/Number"}
        state: {type: string, enum: [next, active, revealed, retired, abandoned], description: "A retired seed's turn is over, and it is not revealed."}
        skipped: {type: boolean, description: It was logged and never played.}
        rules: {$ref: "#/components/schemas/Hash"}
        rules_name: {type: string, description: If the agent knows the rules.}
        committed: {type: string, format: date-time}
        entry: {type: integer, description: The index of the commit's entry.}
        reveal_by: {type: string, format: date-time}
        round: {type: integer, description: The beacon's round that is the salt.}
        starts:
          type: array
          description: In the log's order.
          items:
            type: object
            required: [nonce, time]
            additionalProperties: false
            properties:
              nonce: {$ref: "#/components/schemas/Number"}
              time: {type: string, format: date-time}
              salt: {type: string}
        revealed: {type: string, format: date-time}
        server_seed: {type: string, description: "Once it is revealed. For a chain, the last link that is."}
        bets: {$ref: "#/components/schemas/Bets"}
        mismatch: {type: boolean, description: A signed reveal does not open the hash.}
        disputed: {type: boolean, description: One of its statements was signed with a key that is disputed.}
        conflict: {type: string, description: How the policy's logs disagree about it.}
    Status:
      type: object
      required: [operator, log, pending, retrying_count, parked_count, parked, largest_size]
      additionalProperties: false
      properties:
        operator: {$ref: "#/components/schemas/Name"}
        log: {type: string, description: The log's origin.}
        outage: {type: string, description: Why the last attempt to send failed.}
        fork: {type: string, description: "The log has signed two histories, so nothing is sent to it."}
        largest_size: {type: integer, description: The most entries that the log has been seen to sign for.}
        pending: {type: integer, description: "Calls that are not yet logged, parked ones included."}
        oldest: {type: string, format: date-time, description: When the first of them came in.}
        oldest_queued: {type: string, format: date-time, description: "The same for those that are not refused, nor behind one that is."}
        retrying_count: {type: integer, description: Refused calls that are tried again by themselves.}
        parked_count: {type: integer, description: Refused calls that stay until they are retried or dropped.}
        disk: {type: string, description: Why a write to the outbox or its state has failed within the last minute.}
        parked:
          type: array
          description: Stored calls that were refused, up to the oldest thousand.
          items:
            type: object
            required: [id, call, hash, since, reason, retrying, behind]
            additionalProperties: false
            properties:
              id: {$ref: "#/components/schemas/Number"}
              call: {type: string, enum: [commit, round, start, reveal, rotate, abandon, damaged]}
              hash: {$ref: "#/components/schemas/Hash"}
              channel: {$ref: "#/components/schemas/Hash"}
              since: {type: string, format: date-time}
              reason: {type: string}
              retrying: {type: boolean, description: "It lacks a commit or a salt that another agent may yet log, or the log fails on it, and it is tried again by itself."}
              behind: {type: integer, description: How many calls on its channel wait for it.}
