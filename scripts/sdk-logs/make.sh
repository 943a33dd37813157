#!/usr/bin/env bash
# Writes test/logs/sdk again. Each SDK plays scenario.json against a mock model, and saves the run in its usual ways.
# The versions that wrote the present files are in packages.json and below. Needs Node 22 and uv.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here"/* "$work"
cd "$work"
mkdir out

export DO_NOT_TRACK=1 LANGSMITH_TRACING=false HARBOR_TELEMETRY=off
export LITELLM_LOCAL_MODEL_COST_MAP=True AWS_EC2_METADATA_DISABLED=true NO_GCE_CHECK=true

mv packages.json package.json
npm install --ignore-scripts --no-audit --no-fund
for script in ai-sdk.js openai-agents.js langgraph.js; do node "$script"; done

play() { uv run --no-project --python "${PYTHON:-3.12}" --with opentelemetry-sdk --with "$2" "$1"; }
play run_openai_agents.py openai-agents==0.30.0
play run_langgraph.py langchain==1.7.1,langgraph==1.3.6
play run_pydantic_ai.py pydantic-ai-slim==2.85.0
play run_google_adk.py google-adk==2.17.1
play run_bedrock.py boto3==1.44.23
play run_inspect.py inspect-ai==0.3.299
play run_harbor.py harbor==0.25.0
# Version 1.0.1, which is on no registry. TAU2 may name a checkout.
play run_tau2.py "${TAU2:-git+https://github.com/sierra-research/tau2-bench@a2c024725189473d2d7cea3a5cfdbcc67478e41f}"

# Stack traces name the folders of whoever ran this.
sed -Ei "s#$work##g; s#/[[:alnum:]_./-]+/site-packages/##g" out/*.json out/*.jsonl
rm -rf "$here/../../test/logs/sdk"
mv out "$here/../../test/logs/sdk"
