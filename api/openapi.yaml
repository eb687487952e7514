openapi: 3.0.3
info:
  title: seedlog
  version: "1"
  description: |
    The routes of a seedlog log. docs/protocol.md defines the bodies and how to verify them.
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
      responses: *bundle
  /v1/seeds/{hash}:
    get:
      tags: [look-up]
      operationId: seed
      summary: All that a verifier needs for a seed hash
      parameters:
        - {name: hash, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
        - $ref: "#/components/parameters/operator"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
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
  /v1/rules/{id}:
    get:
      tags: [look-up]
      operationId: rules
      summary: The entry that first published a rules document
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Hash"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
      responses: *bundle
  /v1/operators:
    get:
      tags: [look-up]
      operationId: operators
      summary: The admissions and revocations of every name, in pages
      parameters:
        - name: from
          in: query
          description: The previous page's `more`.
          schema: {$ref: "#/components/schemas/Number"}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
      responses: *bundle
  /v1/operators/{name}:
    get:
      tags: [look-up]
      operationId: operator
      summary: The admissions and revocations of one name
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/witnessed"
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
      responses: *bundle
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
components:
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
    operator:
      name: operator
      in: query
      description: Leave out other operators that have committed the same hash.
      schema: {$ref: "#/components/schemas/Name"}
  responses:
    Bundle:
      description: A `seedlog-bundle/v1`.
      content:
        text/plain:
          schema: {type: string, pattern: "^seedlog-bundle/v1\n"}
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
        consistency: {$ref: "#/components/schemas/Consistency"}
    Code:
      type: string
      description: Stable. docs/protocol.md explains each.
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
        - rate_limited
        - unavailable
        - internal
        - wrong_signer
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
    Error:
      type: object
      required: [code, message]
      additionalProperties: false
      properties:
        code: {$ref: "#/components/schemas/Code"}
        message: {type: string}
        lines:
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
