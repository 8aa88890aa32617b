# What a council may be about. The domain with the most words in the question is taken, the earlier on a tie.
#
# words         English ones match whole, also in the plural. Korean ones match with any particle.
# weak_words    count half: they are said of any subject, as in "review this plan".
# a, b          the two perspectives.
# dimensions    the score card. The weights add up to 100.
# cited_b_counts_double, tradeoffs    the chair's rules for this domain.

code-review:
  words: [PR, pull request, code, merge, diff, refactor, refactoring, 코드, 머지, 병합, 풀 리퀘스트, 리팩터링, 리팩토링]
  weak_words: [review, 리뷰]
  a: architecture and readability
  b: technique, security and performance
  dimensions: {security: 25, performance: 20, correctness: 20, maintainability: 25, style: 10}
  cited_b_counts_double: true

market-regime:
  words: [market, stock, macro, regime, inflation, interest rate, 시장, 주식, 증시, 매크로, 거시, 금리, 국면]
  a: the macro economy and news
  b: quantitative indicators
  dimensions: {macro: 25, trend: 25, volatility: 20, liquidity: 15, sentiment: 15}

investment:
  words: [investment, invest, investing, valuation, acquisition, 투자, 밸류에이션, 가치평가, 가치 평가, 기업가치]
  a: market and strategy
  b: finance and risk
  dimensions: {market: 25, strategy: 20, financials: 25, valuation: 15, risk: 15}

risk-assessment:
  words: [risk, risky, security, danger, dangerous, threat, vulnerability, 리스크, 보안, 위험, 위협, 취약]
  a: outside threats
  b: inside weaknesses
  dimensions: {exposure: 25, impact: 25, controls: 20, detection: 15, recovery: 15}

project-gate:
  words: [gate, milestone, go/no-go, go-no-go, no-go, 게이트, 마일스톤, 진행 여부, 출시 여부]
  a: stakeholders and scope
  b: schedule and resources
  dimensions: {scope: 25, stakeholders: 15, schedule: 25, resources: 20, readiness: 15}

planning:
  words: [plan, planning, PRD, design, architecture, roadmap, 계획, 기획, 설계, 아키텍처, 로드맵]
  weak_words: [council, 카운슬, 협의회]
  a: "the CTO's: architecture and scale"
  b: "the security lead's: threats and compliance"
  dimensions: {architecture: 25, scalability: 20, security: 25, compliance: 10, feasibility: 20}
  tradeoffs: true

default:
  a: benefits, opportunities and alternatives
  b: evidence, costs and what could go wrong
  dimensions: {soundness: 30, evidence: 25, feasibility: 25, risk: 20}
