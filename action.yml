name: reviewbot
description: Review a pull request with independent reviewers, and post what blocks it. Needs no checkout.
branding:
  icon: check-circle
  color: gray-dark

inputs:
  engine:
    description: claude, codex, gemini, openai or rules, with an optional :MODEL.
    required: true
  api-key:
    description: The engine's API key. Its owner pays for each review. Comments are signed with a key derived from it.
    default: ""
  pull-request:
    description: The number of the pull request. By default, the event's.
    default: ${{ github.event.pull_request.number || github.event.issue.number }}
  github-token:
    description: Needs to read contents and issues and, to post, to write pull requests and statuses.
    default: ${{ github.token }}
  post:
    description: Set it to false for annotations only, which a read-only token allows.
    default: "true"
  answer-only:
    description: Only answer questions and commands, and review nothing.
    default: "false"
  strict:
    description: A finding has a scenario and blocks, or is dropped.
    default: "false"
  approve:
    description: Approve when the review is complete and nothing blocks.
    default: "false"

outputs:
  verdict:
    description: pass, blocked or incomplete. It is empty with answer-only.
    value: ${{ steps.review.outputs.verdict }}
  reports:
    description: The folder that holds the report.
    value: ${{ runner.temp }}/reviewbot/.harness/reviews

# Each step works in the runner's temporary folder, so nothing that the job has checked out is loaded.
runs:
  using: composite
  steps:
    - name: Install reviewbot and the engine
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        ENGINE: ${{ inputs.engine }}
      run: |
        case "${ENGINE%%:*}" in
          claude) package=@anthropic-ai/claude-code ;;
          codex) package=@openai/codex ;;
          gemini) package=@google/gemini-cli ;;
          openai | rules) package= ;;
          *) echo "::error::engine must be claude, codex, gemini, openai or rules"; exit 2 ;;
        esac
        python3 -I -m venv reviewbot/venv
        reviewbot/venv/bin/pip install --quiet "$GITHUB_ACTION_PATH"
        if [ -n "$package" ]; then
          version=$(node -p 'require(process.argv[1]).dependencies[process.argv[2]]' \
            "$GITHUB_ACTION_PATH/.ci/clis/package.json" "$package")
          npm install --prefix reviewbot --no-audit --no-fund "$package@$version"
        fi

    - name: Review
      id: review
      shell: bash
      working-directory: ${{ runner.temp }}/reviewbot
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ENGINE: ${{ inputs.engine }}
        API_KEY: ${{ inputs.api-key }}
        NUMBER: ${{ inputs.pull-request }}
        POST: ${{ inputs.post }}
        ANSWER_ONLY: ${{ inputs.answer-only }}
        STRICT: ${{ inputs.strict }}
        APPROVE: ${{ inputs.approve }}
        QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        QUEUE_SHA: ${{ github.event.merge_group.head_sha }}
      run: |
        export PATH="$PWD/venv/bin:$PWD/node_modules/.bin:$PATH"
        if [ -n "$API_KEY" ]; then
          # Other workflows post as the same account, so reviewbot signs its comments with a key derived from this.
          export REVIEWBOT_SIGNING_SECRET="$API_KEY"
          case "${ENGINE%%:*}" in
            claude) export ANTHROPIC_API_KEY="$API_KEY" ;;
            codex) export CODEX_API_KEY="$API_KEY" ;;
            gemini) export GEMINI_API_KEY="$API_KEY" ;;
            openai) export OPENAI_API_KEY="$API_KEY" ;;
          esac
        fi
        flags=(--repo "$GITHUB_REPOSITORY" --engine "$ENGINE" --format github)
        if [ "$POST" = true ]; then flags+=(--post); else flags+=(--no-post); fi
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        if [ "$APPROVE" = true ]; then flags+=(--approve); fi
        if [[ "$QUEUE_REF" =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
          NUMBER=${BASH_REMATCH[1]}
          flags+=(--merge-queue "$QUEUE_SHA")
        fi
        if [ "$ANSWER_ONLY" = true ]; then
          exec reviewbot pr --repo "$GITHUB_REPOSITORY" --engine "$ENGINE" --answer-only -- "$NUMBER"
        fi
        code=0
        reviewbot pr "${flags[@]}" -- "$NUMBER" | tee annotations || code=$?
        case $code in 0) verdict=pass ;; 1) verdict=blocked ;; *) verdict=incomplete ;; esac
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        # A posted review blocks through its status. A failed job would stay red after a waiver.
        if [ "$code" = 1 ] && [ "$POST" = true ] && ! grep -q '^Incomplete:' annotations; then code=0; fi
        exit "$code"
