# Simulates a small unbalanced study and stores what lmerTest and emmeans make of it.
# Run in this folder: Rscript lmertest.R (conda-forge: r-lmertest r-emmeans r-jsonlite).
suppressMessages({library(lmerTest); library(emmeans)})
set.seed(1)

n <- 75
people <- data.frame(
  participant = sprintf("p%02d", 1:n),
  diagnosis = sample(c("case", "control"), n, TRUE, c(0.6, 0.4)),
  age = sample(c("adult", "child", "teen"), n, TRUE, c(0.45, 0.25, 0.3)),
  site = sample(paste0("s", 1:5), n, TRUE, 1:5),
  hand = sample(c("both", "left", "right"), n, TRUE),
  iq = round(rnorm(n, 100, 15)),
  own = rnorm(n)
)
d <- merge(people, data.frame(condition = c("c1", "c2", "c3")))
d <- d[d$condition == "c1" | runif(nrow(d)) > 0.2, ]
d$y <- with(d, round(
  own + rnorm(nrow(d), 0, 0.7) + 0.5 * as.integer(factor(site)) + 0.02 * iq +
    0.6 * (diagnosis == "case") + 0.8 * (age == "teen") + 0.4 * (condition == "c2"), 3
))
# Without the sites' means in the first condition, the site variance lands on zero there.
first <- d$condition == "c1"
d$flat <- round(d$y - tapply(d$y[first], d$site[first], mean)[d$site], 3)
d$own <- NULL
write.csv(d, "simulated.csv", row.names = FALSE, quote = FALSE)

twice <- merge(d[c("participant", "diagnosis", "age", "site", "condition", "y")], data.frame(phase = c("early", "late")))
twice$y <- with(twice, round(
  y + rnorm(2 * n, 0, 0.5)[interaction(participant, phase)] + rnorm(nrow(twice), 0, 0.5), 3
))
twice <- twice[runif(nrow(twice)) > 0.1, ]
write.csv(twice, "simulated_phases.csv", row.names = FALSE, quote = FALSE)

cases <- list(
  site = list(y ~ diagnosis * age + (1 | site), d[first, ]),
  zero_site_variance = list(flat ~ diagnosis * age + (1 | site), d[first, ]),
  no_site = list(y ~ diagnosis * age, d[first, ]),
  confounds = list(y ~ diagnosis * age + iq + hand + (1 | site), d[first, ]),
  participant = list(y ~ diagnosis * age * condition + (1 | participant), d),
  site_and_participant = list(y ~ diagnosis * age * condition + iq + (1 | site) + (1 | participant), d),
  zero_site_and_participant = list(flat ~ diagnosis * age * condition + (1 | site) + (1 | participant), d),
  two_repeated_factors = list(
    y ~ diagnosis * age * condition * phase + (1 | site) + (1 | participant) +
      (1 | participant:condition) + (1 | participant:phase),
    twice
  )
)
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))

analyse <- function(case) {
  rows <- case[[2]]
  if (grepl("|", deparse1(case[[1]]), fixed = TRUE)) {
    model <- do.call(lmer, list(case[[1]], rows, control = tight))
    a <- anova(model, type = 3)
    tests <- data.frame(term = rownames(a), F = a$`F value`, df_effect = a$NumDF, df_error = a$DenDF, p = a$`Pr(>F)`)
    variances <- with(as.data.frame(VarCorr(model)), setNames(vcov, sub(":", " x ", tolower(grp))))
  } else {
    model <- lm(case[[1]], rows, contrasts = list(diagnosis = "contr.sum", age = "contr.sum"))
    a <- drop1(model, . ~ ., test = "F")[-1, ]
    tests <- data.frame(term = rownames(a), F = a$`F value`, df_effect = a$Df, df_error = model$df.residual, p = a$`Pr(>F)`)
    variances <- c(residual = sigma(model)^2)
  }
  grid <- function(spec) suppressMessages(emmeans(model, spec, data = rows, lmer.df = "satterthwaite"))
  compare <- function(spec) {
    g <- grid(spec)
    cbind(
      as.data.frame(pairs(g, adjust = "tukey"))[c("estimate", "SE", "df", "p.value")],
      d = summary(eff_size(g, sigma = sqrt(sum(variances)), edf = Inf))$effect.size
    )
  }
  list(
    variances = as.list(variances), tests = tests, means = as.data.frame(grid(~age)),
    comparisons = list(
      age = rbind(compare(~age), compare(~ age | diagnosis)),
      diagnosis = rbind(compare(~diagnosis), compare(~ diagnosis | age))
    )
  )
}

versions <- sapply(c("base", "lme4", "lmerTest", "emmeans"), function(p) format(packageVersion(p)))
jsonlite::write_json(
  list(versions = as.list(versions), cases = lapply(cases, analyse)), "lmertest.json",
  digits = I(10), auto_unbox = TRUE, dataframe = "columns", pretty = TRUE
)
