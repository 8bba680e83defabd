# A fit of noisy ellipses, three times as wide as high, as channels u and v.
outline_fit <- function(
  kernel = kernel_periodic(0.1, 2, 12),
  data = NULL,
  ...
) {
  set.seed(1)
  tree <- ape::rcoal(8)
  model <- pgp_model(
    kernel,
    process_ou(1),
    specific = 0.02,
    noise = 0.02,
    amplitude = 1,
    ...
  )
  angle <- 2 * pi * 1:12 / 12
  channels <- Map(
    function(channel, mean) {
      curves <- pgp_simulate(tree, 1:12, model, mean = mean)
      data.frame(as.data.frame(curves), channel)
    },
    c("u", "v"),
    list(3 * cos(angle), sin(angle))
  )
  pgp_fit(do.call(rbind, channels), tree, model, data)
}
