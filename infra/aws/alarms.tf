# Apart from the findings, whose subscribers expect reports. CloudWatch cannot publish to a topic
# that AWS's own key encrypts, and an alarm holds nothing private.
resource "aws_sns_topic" "alarms" {
  name = "${var.name}-alarms"
  tags = local.tags
}

resource "aws_cloudwatch_metric_alarm" "dead_letters" {
  alarm_name          = "${var.name}-dead-letters"
  alarm_description   = "Flotsam gave up on an event. The cause is in the log group ${aws_cloudwatch_log_group.function.name}."
  namespace           = "AWS/SQS"
  metric_name         = "ApproximateNumberOfMessagesVisible"
  dimensions          = { QueueName = aws_sqs_queue.dead_letters.name }
  statistic           = "Maximum"
  period              = 300
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0
  treat_missing_data  = "notBreaching"
  alarm_actions       = concat([aws_sns_topic.alarms.arn], var.alarm_actions)
  tags                = local.tags
}

resource "aws_cloudwatch_log_metric_filter" "audits" {
  name           = "${var.name}-audits"
  log_group_name = aws_cloudwatch_log_group.function.name
  pattern        = "{ $.msg = \"run summary\" && $.command = \"audit\" }"
  metric_transformation {
    namespace = "Flotsam/${var.name}"
    name      = "Audits"
    value     = "1"
  }
}

resource "aws_cloudwatch_metric_alarm" "no_audit" {
  alarm_name          = "${var.name}-no-audit"
  alarm_description   = "Flotsam has finished no audit for ${var.audit_alarm_hours} hours."
  namespace           = aws_cloudwatch_log_metric_filter.audits.metric_transformation[0].namespace
  metric_name         = aws_cloudwatch_log_metric_filter.audits.metric_transformation[0].name
  statistic           = "Sum"
  period              = 3600
  evaluation_periods  = var.audit_alarm_hours
  comparison_operator = "LessThanThreshold"
  threshold           = 1
  treat_missing_data  = "breaching"
  alarm_actions       = concat([aws_sns_topic.alarms.arn], var.alarm_actions)
  tags                = local.tags
}

# A notice that is not delivered is no dead letter, and silence must not pass for a clean account.
resource "aws_cloudwatch_log_metric_filter" "errors" {
  name           = "${var.name}-errors"
  log_group_name = aws_cloudwatch_log_group.function.name
  pattern        = "{ $.level = \"ERROR\" }"
  metric_transformation {
    namespace = "Flotsam/${var.name}"
    name      = "Errors"
    value     = "1"
  }
}

resource "aws_cloudwatch_metric_alarm" "errors" {
  alarm_name          = "${var.name}-errors"
  alarm_description   = "Flotsam logged an error, such as an undelivered notice, in ${aws_cloudwatch_log_group.function.name}."
  namespace           = aws_cloudwatch_log_metric_filter.errors.metric_transformation[0].namespace
  metric_name         = aws_cloudwatch_log_metric_filter.errors.metric_transformation[0].name
  statistic           = "Sum"
  period              = 3600
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0
  treat_missing_data  = "notBreaching"
  alarm_actions       = concat([aws_sns_topic.alarms.arn], var.alarm_actions)
  tags                = local.tags
}
