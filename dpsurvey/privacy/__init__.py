"""The mechanisms that protect respondents, and the accounting of what they cost.

`randomized_response` protects each report. The other mechanisms protect releases, and draw from
`noise`. Two data sets are neighbours if one person's answers are replaced and their level stays, so
the number of people at each level is public. A mechanism for releases refuses bad parameters with
InvalidInput when it is built, before anything is charged.
"""
