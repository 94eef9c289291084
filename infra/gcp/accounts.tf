# Who may use the module's own resources. Each grant is on the one resource, but for the builder's.
locals {
  function     = "serviceAccount:${google_service_account.function.email}"
  pubsub_agent = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

resource "google_service_account" "function" {
  project      = var.project
  account_id   = "${var.name}-function"
  display_name = "Flotsam's function"
  description  = "flotsam-keep"
  depends_on   = [google_project_service.this]
}

resource "google_service_account" "invoker" {
  project      = var.project
  account_id   = "${var.name}-invoker"
  display_name = "Calls Flotsam's function"
  description  = "flotsam-keep"
  depends_on   = [google_project_service.this]
}

resource "google_service_account" "builder" {
  project      = var.project
  account_id   = "${var.name}-builder"
  display_name = "Builds Flotsam's function"
  description  = "flotsam-keep"
  depends_on   = [google_project_service.this]
}

resource "google_project_iam_member" "builder" {
  for_each = toset(["roles/artifactregistry.writer", "roles/logging.logWriter", "roles/storage.objectViewer"])
  project  = var.project
  role     = each.key
  member   = "serviceAccount:${google_service_account.builder.email}"

  dynamic "condition" {
    for_each = each.key == "roles/storage.objectViewer" ? [true] : []
    content {
      title = "Sources of functions"
      expression = join(" || ", [
        for bucket in ["gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-", google_storage_bucket.source.name] :
        "resource.name.startsWith(\"projects/_/buckets/${bucket}\")"
      ])
    }
  }
}

resource "google_cloud_run_v2_service_iam_member" "invoker" {
  project  = var.project
  location = var.region
  name     = google_cloudfunctions2_function.this.name
  role     = "roles/run.invoker"
  member   = "serviceAccount:${google_service_account.invoker.email}"
}

resource "google_storage_bucket_iam_member" "state" {
  bucket = google_storage_bucket.state.name
  role   = "roles/storage.objectUser"
  member = local.function
}

resource "google_pubsub_topic_iam_member" "findings" {
  project = var.project
  topic   = google_pubsub_topic.findings.name
  role    = "roles/pubsub.publisher"
  member  = local.function
}

resource "google_cloud_tasks_queue_iam_member" "timers" {
  project  = var.project
  location = var.region
  name     = google_cloud_tasks_queue.timers.name
  role     = "roles/cloudtasks.enqueuer"
  member   = local.function
}

# A task calls the function in the invoker's name.
resource "google_service_account_iam_member" "act_as_invoker" {
  service_account_id = google_service_account.invoker.name
  role               = "roles/iam.serviceAccountUser"
  member             = local.function
}

resource "google_secret_manager_secret_iam_member" "secrets" {
  for_each  = setunion(var.secrets, compact([var.slack_webhook_secret, local.password_secret]))
  project   = split("/", each.key)[1]
  secret_id = split("/", each.key)[3]
  role      = "roles/secretmanager.secretAccessor"
  member    = local.function
}

# Pub/Sub itself signs each push and moves dead letters.
resource "google_service_account_iam_member" "push_tokens" {
  service_account_id = google_service_account.invoker.name
  role               = "roles/iam.serviceAccountOpenIdTokenCreator"
  member             = local.pubsub_agent
  depends_on         = [google_pubsub_topic.events]
}

resource "google_pubsub_topic_iam_member" "dead_letters" {
  project = var.project
  topic   = google_pubsub_topic.dead_letters.name
  role    = "roles/pubsub.publisher"
  member  = local.pubsub_agent
}

resource "google_pubsub_subscription_iam_member" "dead_letters" {
  project      = var.project
  subscription = google_pubsub_subscription.events.name
  role         = "roles/pubsub.subscriber"
  member       = local.pubsub_agent
}
