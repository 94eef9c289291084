# Every watched region and account forwards to this bus, so the default bus stays closed.
resource "aws_cloudwatch_event_bus" "this" {
  name = var.name
  tags = local.tags
}

module "forwarding" {
  source        = "./modules/forwarding"
  name          = var.name
  regions       = local.regions
  event_bus_arn = aws_cloudwatch_event_bus.this.arn
  tags          = local.tags
}

resource "aws_cloudwatch_event_bus_policy" "members" {
  count          = var.organization_id != null || length(var.accounts) > 0 ? 1 : 0
  event_bus_name = aws_cloudwatch_event_bus.this.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      var.organization_id == null ? [] : [{
        Sid       = "Organization"
        Effect    = "Allow"
        Principal = "*"
        Action    = "events:PutEvents"
        Resource  = aws_cloudwatch_event_bus.this.arn
        Condition = { StringEquals = { "aws:PrincipalOrgID" = var.organization_id } }
      }],
      length(var.accounts) == 0 ? [] : [{
        Sid       = "Accounts"
        Effect    = "Allow"
        Principal = { AWS = [for id in keys(var.accounts) : "arn:${local.partition}:iam::${id}:root"] }
        Action    = "events:PutEvents"
        Resource  = aws_cloudwatch_event_bus.this.arn
      }],
    )
  })
}

resource "aws_cloudwatch_event_rule" "deletions" {
  name           = var.name
  description    = "Starts Flotsam when a cluster is deleted"
  event_bus_name = aws_cloudwatch_event_bus.this.name
  event_pattern  = module.forwarding.event_pattern
  tags           = local.tags
}

resource "aws_cloudwatch_event_target" "function" {
  rule           = aws_cloudwatch_event_rule.deletions.name
  event_bus_name = aws_cloudwatch_event_bus.this.name
  arn            = aws_lambda_function.this.arn
  dead_letter_config {
    arn = aws_sqs_queue.dead_letters.arn
  }
}

resource "aws_lambda_permission" "deletions" {
  function_name = aws_lambda_function.this.function_name
  action        = "lambda:InvokeFunction"
  principal     = "events.amazonaws.com"
  source_arn    = aws_cloudwatch_event_rule.deletions.arn
}

# The function adds a schedule here for each grace period.
resource "aws_scheduler_schedule_group" "timers" {
  name = var.name
  tags = local.tags
}

resource "aws_scheduler_schedule" "recurring" {
  for_each            = { for job, when in { audit = var.audit_schedule, refresh = var.refresh_schedule } : job => when if when != null }
  name                = each.key
  group_name          = aws_scheduler_schedule_group.timers.name
  schedule_expression = each.value

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = aws_lambda_function.this.arn
    role_arn = aws_iam_role.scheduler.arn
    input    = jsonencode({ type = "flotsam.${each.key}" })
    dead_letter_config {
      arn = aws_sqs_queue.dead_letters.arn
    }
  }
}
